"""The events and versions that are sealed, which a model or an alias must agree with to be served."""

from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from honam.proof.entries import Entry, event_columns
from honam.proof.merkle import root_of
from honam.records.ids import ModelId
from honam.storage.log import items
from honam.storage.log.tree import contradiction, entries_where, head_of
from honam.storage.sql_schema import aliases, events, log_entries

MOVES = "promoted", "rolled_back", "unaliased"


class CheckedAlias(NamedTuple):
    alias: ModelId
    version: int
    promotion_id: int | None
    fault: str | None
    """Why it cannot be served, if it cannot."""


class SealedHistory:
    """Raises `ConflictError` if the entries are not all that the latest checkpoint signed, as it signed them."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self.head = connection, head_of(connection)
        is_signed = log_entries.c.position < (self.head.size if self.head else 0)
        self.entries = entries_where(connection, log_entries.c.kind.in_(["event", "version"]), is_signed)
        if self.head and root_of(map(Entry.hashed, self.entries)) != self.head.history:
            raise contradiction("The sealed history is not the one that was signed.")
        self.events = {entry.subject: entry for entry in self.entries if entry.kind == "event"}
        self.last_event = max(self.events, default=0)

    @cached_property
    def versions(self) -> dict[str, Entry]:
        """By id. A number is never used again, so only its first entry counts."""
        return {entry.words[0]: entry for entry in reversed(self.entries) if entry.kind == "version"}

    def times_of(self, action: str) -> list[datetime]:
        return [datetime.fromisoformat(entry.words[1]) for entry in self.events.values() if entry.words[0] == action]

    def version_fault(self, version: ModelId, sha256: str) -> str | None:
        """Why a version cannot be served from a file with this hash, if it cannot."""
        if entry := self.versions.get(str(version)):
            return None if entry.words[1] == sha256 else f"The file of {version} is not the one that was sealed."
        query = items.select_creation_events().where(
            events.c.name == version.name, events.c.version == version.selector
        )
        is_new = self._connection.scalar(query.where(events.c.id > self.last_event)) is not None
        return None if is_new else f"{version} is not in the history."

    def names_with(self, action: str) -> set[str | None]:
        """Of the models that have such an event, stored or sealed. None stands for one about no model."""
        labels = (entry.words for entry in self.events.values() if entry.words[0] == action)
        sealed = {words[2].partition("@")[0] if words[2:] else None for words in labels}
        return sealed | set(self._connection.scalars(select(events.c.name).filter_by(action=action)))

    def checked_events(self, name: str, actions: Collection[str]) -> dict[int, dict[str, Any]]:
        """The columns of a model's events, oldest first, by id. Raises `ConflictError` if a sealed one has changed."""
        stored = items.history(self._connection, (events.c.name == name) & events.c.action.in_(actions))
        contents = {item.subject: item.content for item in stored}
        sealed = {
            number: entry
            for number, entry in self.events.items()
            if entry.words[0] in actions and entry.words[2].partition("@")[0] == name
        }
        for number in sealed.keys() | {number for number in contents if number <= self.last_event}:
            if not (number in sealed and sealed[number].seals(contents.get(number, b""))):
                raise contradiction(f"Event {number} in the history of {name} is not as it was sealed.")
        return {number: event_columns(content) for number, content in contents.items()}

    def aliases(self, **filters: str) -> Iterator[CheckedAlias]:
        is_own = (events.c.name == aliases.c.name) & (events.c.alias == aliases.c.alias)
        last_move = select(func.max(events.c.id)).where(is_own).scalar_subquery()
        # In one statement, so that no promotion can land between reading an alias and reading its event.
        rows = self._connection.execute(select(aliases).filter_by(**filters).add_columns(last_move)).all()
        moves = {
            each.subject: each for each in items.history(self._connection, events.c.id.in_(row[3] for row in rows))
        }
        for name, alias, number, event in rows:
            own, move = ModelId(name, alias), moves.get(event)
            sealed, words = self.last_moves.get(own), move.label.split(" ") if move else []
            fault = None
            if not move or words[0] == "unaliased" or words[-2] != f"{name}@{number}":
                fault = f"{own} names {name}@{number}, and the history did not move it there."
            elif event <= self.last_event and not (sealed and sealed.seals(move.content)):
                fault = f"The promotion of {own} is not the one that was sealed."
            yield CheckedAlias(own, number, event, fault)

    @cached_property
    def last_moves(self) -> dict[ModelId, Entry]:
        """Of each alias that there has ever been."""
        moves = (entry for entry in self.events.values() if entry.words[0] in MOVES)
        return {ModelId(entry.words[-2].partition("@")[0], entry.words[-1]): entry for entry in moves}
