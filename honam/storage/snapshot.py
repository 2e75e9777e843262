"""What a server must know to answer without asking the database: aliases, versions and keys."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection, select

from honam.errors import ConflictError
from honam.records.entries import Key
from honam.records.ids import PRODUCTION, ModelId
from honam.records.rights import Caller, rights_of
from honam.records.rollouts import Rollout
from honam.storage import sql_schema, versions
from honam.storage.database import Database
from honam.storage.keys import keys_by_digest
from honam.storage.log.sealed_history import CheckedAlias, SealedHistory
from honam.storage.log.tree import ADVICE, contradiction
from honam.storage.sql_schema import aliases
from honam.storage.standing import ever_protected, ever_rolled_out, standing_of

HistoryOrFault = SealedHistory | ConflictError


class Resolution(NamedTuple):
    """What a model id stood for at one moment. A version's number has no alias, and so no promotion."""

    version: ModelId
    alias: str | None = None
    promotion_id: int | None = None
    """The event that had pointed the alias at the version."""
    objection: tuple[str, str] | None = None
    """The code and the message of why the version may make no recorded decision, if it may not."""
    rollout: Rollout | None = None
    """For `production`, the one that is running."""


@dataclass(frozen=True)
class Snapshot:
    revision: int
    resolutions: dict[str, Resolution]
    """For every valid model id, with a number, an alias or neither."""
    keys: dict[str, Key]
    """By digest, revoked ones too."""
    refusals: dict[ModelId, str]
    """Why an alias has no resolution, if it contradicts the sealed history."""
    names: set[str]
    protected: set[str]
    """The names that are protected, or have been."""

    @cached_property
    def rollouts(self) -> dict[str, Rollout]:
        """Those that are running, by name."""
        return {each.version.name: each.rollout for each in self.resolutions.values() if each.rollout}

    @cached_property
    def callers(self) -> dict[str, Caller]:
        """For each of the `keys`."""
        return {
            digest: Caller(key.actor, rights_of([(key.scopes, key.models)]), key.expires_at)
            for digest, key in self.keys.items()
        }


def take_snapshot(database: Database, known: Snapshot | None = None) -> Snapshot:
    """Returns `known` itself, after one small query, if nothing has changed."""
    with database.transaction() as connection:
        # The revision is read first, so a change that lands midway only causes one more refresh.
        revision = connection.scalars(select(sql_schema.state.c.revision)).one()
        if known and known.revision == revision:
            return known
        history = _read_history(connection)
        checked = _checked_aliases(connection, history)  # before the approvals, or a promotion could seem to have none
        stored = [ModelId(*row) for row in connection.execute(select(*sql_schema.versions.c["name", "version"]))]
        objections, protected = _objections(history, stored)
        resolutions = {str(each): Resolution(each, objection=objections.get(each)) for each in stored}
        refusals, rollouts = {}, _running_rollouts(history, {alias.name for alias, *_ in checked})
        for alias, number, event, fault in checked:
            version = ModelId(alias.name, number)
            if fault:
                refusals[alias] = fault
            else:
                resolutions[str(alias)] = Resolution(version, str(alias.selector), event, objections.get(version))
                if alias.selector == PRODUCTION:
                    with_rollout = resolutions[str(alias)]._replace(rollout=rollouts.get(alias.name))
                    resolutions[alias.name] = resolutions[str(alias)] = with_rollout
        names = set(versions.model_names(connection))
        return Snapshot(revision, resolutions, keys_by_digest(connection), refusals, names, protected)


def resolve(database: Database, model_id: str) -> Resolution:
    """For a caller that keeps no snapshot, and may record."""
    with database.transaction() as connection:
        history = _read_history(connection)
        found = resolve_in(connection, model_id, history)
        objections, _ = _objections(history, [found.version])
        rollouts = _running_rollouts(history, {found.version.name}) if found.alias == PRODUCTION else {}
        return found._replace(objection=objections.get(found.version), rollout=rollouts.get(found.version.name))


def _running_rollouts(history: HistoryOrFault, names: set[str]) -> dict[str, Rollout | None]:
    """A name whose events are not as they were sealed has none."""
    rollouts = {}
    if isinstance(history, SealedHistory):
        for name in names & ever_rolled_out(history):
            with suppress(ConflictError):
                rollouts[name] = standing_of(history, name, with_requests=False).running
    return rollouts


def _read_history(connection: Connection) -> HistoryOrFault:
    """Reading it hashes every sealed event, so the checks of aliases and of approvals share one."""
    try:
        return SealedHistory(connection)
    except ConflictError as error:
        return error


def _objections(history: HistoryOrFault, stored: list[ModelId]) -> tuple[dict[ModelId, tuple[str, str]], set[str]]:
    """Those of these versions that may make no recorded decision, and the names that were ever protected."""
    if isinstance(history, ConflictError):  # nothing then says which names are protected
        return dict.fromkeys(stored, (history.code, history.message)), set()
    objections: dict[ModelId, tuple[str, str]] = {}
    protected = ever_protected(history)
    for name in protected & {version.name for version in stored}:
        own = [version for version in stored if version.name == name]
        try:
            standing = standing_of(history, name, with_requests=False)
        except ConflictError as error:
            objections |= dict.fromkeys(own, (error.code, error.message))
            continue
        for version in own:
            if not standing.may_decide(int(version.selector)):
                message = f"{name} is protected, and {version} has not been approved, so it makes no recorded decision."
                objections[version] = "unapproved_version", message
    return objections, protected


def resolve_in(connection: Connection, model_id: str, history: HistoryOrFault | None = None) -> Resolution:
    """One id, without its `objection`. Raises `NotFoundError`, or `ConflictError` for a moved alias."""
    name, selector = asked = ModelId.parse(model_id)
    if isinstance(selector, str):
        checked = _checked_aliases(connection, history or _read_history(connection), name=name, alias=selector)
        for _, number, event, fault in checked:
            if fault:
                raise contradiction(fault)
            return Resolution(ModelId(name, number), selector, event)
    return Resolution(versions.resolve(connection, asked))


def _checked_aliases(connection: Connection, history: HistoryOrFault, **filters: str) -> list[CheckedAlias]:
    """Where the sealed history itself is at fault, no alias can be trusted. Keys must still be read."""
    if isinstance(history, SealedHistory):
        return list(history.aliases(**filters))
    rows = connection.execute(select(aliases).filter_by(**filters))
    fault = history.message.removesuffix(ADVICE)
    return [CheckedAlias(ModelId(name, alias), number, None, fault) for name, alias, number in rows]
