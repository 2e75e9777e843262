"""The log's entries. What a release has sealed must verify for ever, so these forms never change."""

import json
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from honam.proof.merkle import leaf_hash

Kind = Literal["decision", "outcome", "event", "version"]
SALT_BYTES = 16


class Item(NamedTuple):
    """Something that is stored, as it is sealed.

    | Kind | Subject | Label |
    | --- | --- | --- |
    | `decision` | Its sequence number | `AUDIT_ID TIME` |
    | `outcome` | Its decision's | `AUDIT_ID/REVISION TIME`, with the decision's time, by which both are pruned |
    | `event` | Its id | `ACTION TIME`, and then any `NAME@VERSION`, and any alias |
    | `version` | The id of the event that made it | `NAME@VERSION SHA256` |
    """

    kind: Kind
    subject: int
    label: str
    """It outlives the content, to name what is gone, and so holds nothing of any person."""
    content: bytes


class Entry(NamedTuple):
    position: int
    kind: Kind
    subject: int
    label: str
    digest: bytes
    salt: bytes | None
    """It goes with the content, after which nothing can be guessed from the digest."""

    @classmethod
    def of(cls, item: Item, position: int, salt: bytes) -> "Entry":
        return cls(position, item.kind, item.subject, item.label, sha256(salt + item.content).digest(), salt)

    def seals(self, content: bytes) -> bool:
        return self.salt is not None and sha256(self.salt + content).digest() == self.digest

    def leaf(self) -> bytes:
        return f"{self.kind} {self.subject} {self.label} {self.digest.hex()}".encode()

    def hashed(self) -> bytes:
        return leaf_hash(self.leaf())

    @property
    def words(self) -> list[str]:
        return self.label.split(" ")

    @property
    def title(self) -> str:
        """For people, such as `decision 0194…` or `event 12 (promoted credit@3 production)`."""
        name, *rest = self.words
        return (
            f"event {self.subject} ({' '.join([name, *rest[1:]])})" if self.kind == "event" else f"{self.kind} {name}"
        )


def event_columns(content: bytes) -> dict[str, Any]:
    """From an event's sealed content, in which its details are text."""
    columns: dict[str, Any] = json.loads(content)
    return columns | {"details": json.loads(columns["details"])}
