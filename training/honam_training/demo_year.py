"""A simulated year in the life of the demo's `credit`, so that every screen of the console has something to show."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from honam import Registry
from honam.edits.operations import Edits
from honam.records.actors import Actor
from honam.records.ids import ModelId
from honam.records.stored_types import EventDetails
from honam.storage.history import record_event
from honam_training.decisions import record_decisions
from honam_training.demo import CREDIT_REASON
from honam_training.simulated import simulated_credit

VERSION = ModelId("credit", 1)
ACTOR = SOURCE = "simulated"
WEEKS, WEEKLY_DECISIONS = 52, 150
DOWNTURN_WEEKS, EXTRA_DEFAULT_RATE, DEBT_GROWTH = 13, 0.2, 1.5
EDITS: Edits = [
    {"op": "cap", "feature": "late_payments", "above": 3},
    {"op": "monotone", "feature": "age", "direction": "decreasing"},
]


def simulate_year(registry: Registry) -> str:
    """Returns what was done, in words. It leaves alone any `credit` but one that the demo made and nobody has used."""
    is_unused = len(registry.history(VERSION.name).items) == 2 and not registry.search_audit(model="credit").items
    if not is_unused or registry.describe(VERSION.name).reason != CREDIT_REASON:
        return "Nothing more was simulated, since credit has been used or changed."
    start = datetime.now(UTC) - timedelta(weeks=WEEKS)
    _mark_as_simulated(registry)
    masked = registry.mask(str(VERSION), ["sex"], reason="Simulated fair lending review", actor=ACTOR)
    edited = str(registry.edit(str(masked.id), EDITS, reason="Simulated credit policy", actor=ACTOR).id)
    registry.promote(edited, alias="staging", reason="Simulated approval, for a trial", actor=ACTOR)
    for week in range(WEEKS):
        if week == WEEKS - DOWNTURN_WEEKS:
            registry.rollouts.start(edited, shadow=True, reason="Simulated trial", actor=ACTOR)
        _simulate_week(registry, week, start + timedelta(weeks=week))
    alerts = registry.alerts.check().items
    made = f"made {masked.id} and {edited}, with the last in shadow. The checks raised {len(alerts)} alert(s)"
    return f"Simulated a year of {VERSION}'s decisions and outcomes, and {made}."


def _mark_as_simulated(registry: Registry) -> None:
    """Reports read the event."""
    with registry.database.change() as connection:
        reason = "The demo simulated a year of decisions and outcomes, and dated them back to before this version"
        details: EventDetails = {"records": WEEKS * WEEKLY_DECISIONS}
        record_event(
            connection, "simulated", actor=Actor.stated(ACTOR), reason=reason, version=VERSION, details=details
        )


def _simulate_week(registry: Registry, week: int, time: datetime) -> None:
    """In the last quarter debts and defaults rise, for the drift and performance reports to find."""
    table = simulated_credit(WEEKLY_DECISIONS, seed=1 + week)
    if week >= WEEKS - DOWNTURN_WEEKS:
        table["debt_ratio"] = (table["debt_ratio"] * DEBT_GROWTH).clip(upper=0.9).round(3)
        table.loc[np.random.default_rng([week, 1]).random(len(table)) < EXTRA_DEFAULT_RATE, "outcome"] = "default"
    ids = [f"simulated-{week * WEEKLY_DECISIONS + row + 1}" for row in range(len(table))]
    records = record_decisions(registry, VERSION.name, table, ids, time, source=SOURCE)
    # Only a loan that was made can be repaid or not.
    was_approved = [record.result["prediction"] == "repaid" for record in records]
    registry.add_outcomes(
        VERSION.name, pd.DataFrame({"id": ids, "outcome": table["outcome"]})[was_approved], actor=ACTOR
    )
