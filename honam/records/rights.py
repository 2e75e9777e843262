"""What a caller may do, and to which models."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal, get_args

from honam.errors import ForbiddenError, InputError, quoted
from honam.records.actors import Actor
from honam.records.ids import ModelId, unknown_name

Scope = Literal["predict", "read", "reports", "metrics", "audit", "develop", "approve", "admin", "outcomes"]
Rights = dict[Scope, list[str]]

SCOPES: tuple[Scope, ...] = get_args(Scope)
IMPLIED_BY_ADMIN: tuple[Scope, ...] = "develop", "approve"
EVERY_MODEL = "*"
PATTERN = re.compile(r"[A-Za-z*][A-Za-z0-9._*-]{0,62}")
MAX_PATTERNS = 100


def checked_scopes(wanted: Iterable[str]) -> list[Scope]:
    given = set(wanted)
    if given == {"all"}:
        return list(SCOPES)
    if not given or not given <= set(SCOPES):
        raise InputError("invalid_scope", f"Scopes are {', '.join(SCOPES)}, or all alone; got {quoted(sorted(given))}.")
    return [scope for scope in SCOPES if scope in given]


def checked_patterns(patterns: list[str]) -> list[str]:
    if not (0 < len(patterns) <= MAX_PATTERNS and all(map(PATTERN.fullmatch, patterns))):
        rule = f"1 to {MAX_PATTERNS} names, with no version, in which * stands for any text, as in credit*"
        raise InputError("invalid_models", f"The models are {rule}; got {quoted(patterns)}.")
    return list(dict.fromkeys(patterns))


def covers(patterns: Iterable[str], name: str) -> bool:
    """`name` can be a pattern too, since only a * matches a *."""
    return any(_matches(pattern, name) for pattern in patterns)


@lru_cache(maxsize=4096)
def _matches(pattern: str, name: str) -> bool:
    return fnmatchcase(name.lower(), pattern.lower())  # no two names differ only by case


def rights_of(grants: Iterable[tuple[Iterable[Scope], Iterable[str]]]) -> Rights:
    """From pairs of scopes and patterns. A scope holds only for the patterns that it was given with."""
    rights: dict[Scope, set[str]] = {}
    for scopes, patterns in grants:
        for scope in [*scopes, *IMPLIED_BY_ADMIN] if "admin" in scopes else scopes:
            rights.setdefault(scope, set()).update(patterns)
    return {
        scope: [EVERY_MODEL] if EVERY_MODEL in rights[scope] else sorted(rights[scope])
        for scope in SCOPES
        if scope in rights
    }


ALL_RIGHTS = rights_of([(SCOPES, [EVERY_MODEL])])


@dataclass(frozen=True)
class Caller:
    """Who is calling, and what they may do.

    Attributes:
        actor: Who.
        rights: Each scope that they have, with the patterns of the models that it holds for.
        expires_at: When the key or the token stops working, if it does.
    """

    actor: Actor
    rights: Rights
    expires_at: datetime | None = None

    @property
    def recorded_name(self) -> str | None:
        """For an audit record's `key_name`."""
        return self.actor.name if self.actor.is_proved else None

    @property
    def lasting_id(self) -> str | None:
        """What their idempotency keys belong to. No key's name has a space, so no token can pass for a key."""
        return f"subject {self.actor.subject}" if self.actor.via == "sign_on" else self.recorded_name

    def may(self, scope: Scope, name: str) -> bool:
        """Whether `scope` holds for the model of this `name`."""
        return covers(self.rights.get(scope, ()), name)

    def sees(self, name: str) -> bool:
        """Whether any scope holds for the model of this `name`."""
        return any(self.may(scope, name) for scope in self.rights)

    def scopes_for(self, *names: str) -> list[Scope]:
        """Those that hold for all these `names`."""
        return [scope for scope in self.rights if all(self.may(scope, name) for name in names)]

    def require(self, *scopes: Scope, names: Collection[str] = ()) -> None:
        """Raise `ForbiddenError` unless one of the `scopes` holds for all these `names`."""
        for scope in scopes:
            if scope in self.rights and all(self.may(scope, name) for name in names):
                return
        is_key = self.actor.via == "key"
        lacks = f"{'The key ' * is_key}{self.actor.name!r} lacks the scope {' or '.join(map(repr, scopes))}"
        if any(scope in self.rights for scope in scopes):
            lacks += " for " + ", ".join("every model" if name == EVERY_MODEL else repr(name) for name in names)
        advice = "Ask an admin for a key that has it." if is_key else "Ask an admin for a group that has it."
        raise ForbiddenError("missing_scope", f"{lacks}. {advice}")

    def require_model(self, model_id: str, *scopes: Scope) -> None:
        """As `require`, with these `scopes`, but a `model_id` for which the caller has no scope at all is not found."""
        patterns = self.rights.get(scopes[0], ())
        if not (EVERY_MODEL in patterns or covers(patterns, model_id.partition("@")[0])):  # quick, for each decision
            name = ModelId.parse(model_id).name
            if not self.sees(name):
                raise unknown_name(name)
            self.require(*scopes, names=[name])
