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

    def may_be(self, other: "Actor") -> bool:
        """Whether this and the `other` could be one person, which bars an approval.

        It errs towards yes: `Ana Lee` is taken for `ana.lee@bank.example` too.
        """
        for one, two in ((self, other), (other, self)):
            account = one.person.rpartition("\\")[2].partition("@")[0]
            if _letters(two.person) in {_letters(one.person), _letters(account)}:
                return True
        return self.is_surely(other)

    def is_surely(self, other: "Actor") -> bool:
        """Whether this and the `other` are one person, which grants a right.

        Subjects decide where both have one, since a person may be able to change their name.
        """
        if self.subject and other.subject:
            return self.subject == other.subject
        return bool(self._names() & other._names())

    def _names(self) -> set[str]:
        return {name.strip().casefold() for name in (self.person, self.subject) if name}

    def __str__(self) -> str:
        if self.via == "key":
            return f"{self.person} (key {self.name}, issued by {self.issued_by})"
        return self.person if self.is_proved else f"{self.person} at the database"


def who(actor: str, person: str | None) -> str:
    """A key's maker chooses its name, so that alone could pass for someone else's."""
    return actor if person in (None, actor) else f"{person} (key {actor})"


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name
