"""Who did something, and how that is known."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Actor:
    """Whoever is behind a change or a call.

    Attributes:
        name: What the history and audit records cite: a key's name, or else the person's.
        via: `sign_on` or `key`. Or `database`, for a `Registry` or an open server, where the name is only as stated.
        person: The person, who for a key is its owner.
        subject: The sign-on provider's lasting id for them, which a change of name leaves alone.
        issued_by: For a key, who vouched that it is its owner's.
    """

    name: str
    via: Literal["sign_on", "key", "database"]
    person: str
    subject: str | None = None
    issued_by: str | None = None

    @classmethod
    def stated(cls, name: str) -> "Actor":
        """Someone at the database, who gives this `name`."""
        return cls(name, "database", name)

    @property
    def is_proved(self) -> bool:
        """Whether a key or a token stands behind the name."""
        return self.via != "database"

    @property
    def known_as(self) -> set[str]:
        """All that the person is known by. Two actors who share any of it are one person."""
        return {" ".join(self.person.casefold().split()), *([self.subject.casefold()] if self.subject else [])}

    def is_surely(self, other: "Actor") -> bool:
        """For granting, where `known_as` is for barring. One may be able to take the `other`'s name, but no subject."""
        return self.subject == other.subject if self.subject and other.subject else bool(self.known_as & other.known_as)

    def __str__(self) -> str:
        if self.via == "key":
            return f"{self.person} (key {self.name}, issued by {self.issued_by})"
        return self.person if self.is_proved else f"{self.person} at the database"
