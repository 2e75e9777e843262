"""What the server's checks found. An alert holds nothing of any person but whoever acknowledged it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

AlertKind = Literal["drift", "performance", "group_ratio", "refused_inputs", "log", "canary"]
AlertStatus = Literal["open", "acknowledged"]


@dataclass(frozen=True, kw_only=True)
class Alert:
    """Something that a person should look at. It is raised once, however long its cause lasts.

    Attributes:
        id: Its number.
        kind: `drift`, `performance`, `group_ratio`, `refused_inputs`, `log`, or `canary` for one that stopped itself.
        name: The model's name. None for the log.
        model: The id of the version that it is about, if it is about one.
        message: What was found, for people. Its wording may change.
        raised_at: When, in UTC.
        status: `open` until someone has `acknowledged` it.
        cleared_at: When a check no longer found its cause. It stays open all the same.
        acknowledged_at: When it was acknowledged.
        acknowledged_by: By whom.
        reason: What they said.
    """

    id: int
    kind: AlertKind
    name: str | None
    model: str | None
    message: str
    raised_at: datetime
    status: AlertStatus = "open"
    cleared_at: datetime | None = None
    acknowledged_at: datetime | None = None
    acknowledged_by: str | None = None
    reason: str | None = None
