"""What checking the log, or one decision's evidence, finds."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Fault = Literal["altered", "removed", "inserted", "unproved"]
MAX_PROBLEMS = 10_000
WORDS: dict[Fault, str] = {
    "altered": "is not as it was sealed",
    "removed": "is gone, and no sealed event removed it",
    "inserted": "was put among what is sealed, and is not sealed itself",
}


@dataclass(frozen=True)
class Problem:
    """One thing that is not as it was sealed.

    Attributes:
        fault: `altered`, `removed`, `inserted`, or `unproved` where a signature or a checkpoint does not hold.
        subject: What it is, such as `decision AUDIT_ID`, `version credit@3` or `alias credit@production`.
        message: The same for people. Its wording may change.
    """

    fault: Fault
    subject: str
    message: str


@dataclass
class Verification:
    """What checking the whole log found. It holds if there are no `problems`.

    Attributes:
        problems: The first 10,000.
        problem_count: How many there are.
        entries: How many are sealed.
        intact: How many of each kind are as they were sealed: `decision`, `outcome`, `event` and `version`.
        erased: How many decisions and outcomes are gone under a sealed erasure.
        pruned: The same under a sealed prune.
        unsealed: How many decisions, outcomes and events are not sealed yet, and so were not checked.
        since: When sealing began. What was stored before then is proved only as it stood when it was sealed.
        until: The time of the latest checkpoint.
        public_key: Its signer's.
        notes: What a reader should know, though it is no fault.
    """

    problems: list[Problem] = field(default_factory=list)
    problem_count: int = 0
    entries: int = 0
    intact: dict[str, int] = field(default_factory=dict)
    erased: int = 0
    pruned: int = 0
    unsealed: int = 0
    since: datetime | None = None
    until: datetime | None = None
    public_key: str | None = None
    notes: list[str] = field(default_factory=list)

    def add(self, fault: Fault, subject: str, message: str | None = None) -> None:
        """Count a problem with the `subject`, and list it if there is room. Each `fault` has a usual `message`."""
        self.problem_count += 1
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(Problem(fault, subject, message or f"The {subject} {WORDS[fault]}."))


@dataclass(frozen=True)
class Erasure:
    """What an erasure deleted, or would.

    Attributes:
        records: How many decisions.
        outcomes: How many of their outcomes, with those that were corrected.
        models: The names that they were decided under.
    """

    records: int
    outcomes: int
    models: list[str]
