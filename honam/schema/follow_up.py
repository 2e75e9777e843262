"""Times to an event. An outcome is one number, as any other is: the duration, negated if it was censored."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from honam.arrays import Floats
from honam.errors import InputError, quoted
from honam.schema.precision import number_text
from honam.schema.values import CellError, read_number, refuse_first

NO_TIME = 1e-300  # stands for a duration of 0, which has no sign
MAX_HORIZONS = 12
DURATION_RULE = "a duration must be a number, 0 or more"


def follow_up(events: Floats, durations: Floats, name: str) -> Floats:
    """[rows]: the outcomes, from 1 for an event, 0 for none yet, and NaN for a row that has no outcome.

    `name` is that of the column of durations.
    """
    refuse_first(~np.isnan(events) & ~(durations >= 0), name, DURATION_RULE)
    return (2 * events - 1) * np.maximum(durations, NO_TIME)


def with_duration(event: float, cell: object) -> float:
    """One row's `follow_up`, from the cell of its duration."""
    if math.isnan(event):
        return event
    if not (duration := read_number(cell)) >= 0:
        raise CellError(f"{DURATION_RULE}, got {quoted(cell)}")
    return (2 * event - 1) * max(duration, NO_TIME)


def duration_of(outcome: float) -> float:
    return 0.0 if abs(outcome) == NO_TIME else abs(outcome)


def extends(earlier: float, outcome: float) -> bool:
    """Whether an outcome goes on from where a censored one stopped."""
    return 0 < -earlier <= abs(outcome)


def checked_horizons(given: Any) -> tuple[float, ...]:
    """From one duration, or several."""
    listed = list(given) if np.ndim(given) == 1 else [given]
    are_numbers = all(isinstance(each, Real) and not isinstance(each, bool) for each in listed)
    if not (
        are_numbers
        and all(0 < each < math.inf for each in listed)
        and 0 < len(set(listed)) == len(listed) <= MAX_HORIZONS
    ):
        rule = f"1 to {MAX_HORIZONS} different positive numbers, in the units of the durations"
        raise InputError("invalid_horizon", f"The horizon must be {rule}; got {quoted(given)}.")
    return tuple(map(float, listed))


def check_follow_up(outcomes: Floats, horizons: Sequence[float], name: str) -> None:
    """Refuse outcomes, [rows], that cannot show the risk by each horizon. `name` is that of their durations."""
    if not (outcomes > 0).any():
        raise InputError("no_events", f"None of the {len(outcomes):,} rows has the event: every one is censored.")
    longest, advice = float(np.abs(outcomes).max()), "Check that the horizon and the durations are in the same units."
    for horizon in horizons:
        if horizon > longest:
            cause = f"is past the follow-up: the longest {quoted(name)} is {number_text(round(longest, 10))}"
        elif horizon < outcomes[outcomes > 0].min():
            cause = "comes before the first event"
        else:
            continue
        raise InputError("invalid_horizon", f"The horizon {number_text(horizon)} {cause}. {advice}")
