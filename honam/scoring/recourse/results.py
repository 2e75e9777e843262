"""What `recourse` returns, from a `Model`, a `Registry` and a `Client` alike."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from honam.schema.input_warnings import InputWarning
from honam.schema.links import LINKS, Scale
from honam.schema.target import Label, label_key
from honam.scoring.results import RowId

if TYPE_CHECKING:
    import pandas as pd

MAX_PLANS = 3

Status = Literal["favourable", "found", "none"]


@dataclass(frozen=True)
class Plan:
    """Changes to one row, and what the model makes of the row with them.

    Attributes:
        changes: The new value of each feature that changes.
        current: What the row holds for those features now.
        cost: The sum of the changes' costs, which are in percentiles unless a feature was given a `cost`.
        score: The changed row's. For a multiclass model it is the favourable class's.
        prediction: The changed row's label, or for a regression its amount.
        probabilities: For each class, or None for a regression.
    """

    changes: dict[str, Label]
    current: dict[str, Label | None]
    cost: float
    score: float
    prediction: Label
    probabilities: dict[str, float] | None

    def __str__(self) -> str:
        now = {name: "missing" if value is None else label_key(value) for name, value in self.current.items()}
        return "; ".join(f"{name} from {now[name]} to {label_key(new)}" for name, new in self.changes.items())


@dataclass(frozen=True)
class RecourseResult:
    """One row's decision, and what would change it.

    Attributes:
        id: The caller's id for the row.
        prediction: The row's label as it is, or for a regression its amount.
        score: The row's score as it is. For a multiclass model it is the favourable class's.
        probabilities: For each class, or None for a regression.
        status: `favourable` if the decision is so already, `found` if there are plans, and otherwise `none`.
        message: The same in a sentence.
        plans: Up to three, cheapest first. Each was scored, and gives the favourable decision.
        nearest: Where there is no plan, the changes that come nearest. None if no change helps.
        is_complete: False if the search stopped at its limit on work, so that a better plan may exist.
        model: Where a canary decides only some of the rows, the version that this row's plans are for.
        threshold: Likewise, that version's.
    """

    id: RowId | None
    prediction: Label
    score: float
    probabilities: dict[str, float] | None
    status: Status
    message: str
    plans: list[Plan]
    nearest: Plan | None
    is_complete: bool
    model: str | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class Recourse:
    """The answer for a batch of rows. A plan describes the model, and promises nothing about the world.

    Attributes:
        model: The version that answered, if the model came from a registry.
        scale: The units of scores: `target`, `log`, `log-odds` or `logit`.
        threshold: The probability or amount that decides, or None for a multiclass model.
        favourable: The label that plans lead to, or `high` or `low` for a regression.
        warnings: The first 100 things that had to be assumed about the inputs.
        warnings_omitted: How many more there were.
        results: One for each row, in order.
    """

    model: str | None
    scale: Scale
    threshold: float | None
    favourable: Label
    warnings: list[InputWarning]
    warnings_omitted: int
    results: list[RecourseResult]

    def to_dict(self) -> dict[str, Any]:
        """The answer as plain dicts and lists.

        Returns:
            What the HTTP service sends for the same rows.
        """
        body: dict[str, Any] = msgspec.to_builtins(self)
        return body

    def to_frame(self) -> "pd.DataFrame":
        """The results as a table, in the rows' order.

        Returns:
            The columns `prediction`, `score`, `status` and `is_complete`, after any `id`. Then `plan.1` to `plan.3`
            and `nearest` give each plan in words, followed by its `changes` as JSON, `cost`, `score` and `prediction`.
        """
        import pandas as pd

        results = self.results
        columns: dict[str, Any] = {}
        if any(result.id is not None for result in results):
            columns["id"] = [result.id for result in results]
        for name in ("prediction", "score", "status", "is_complete"):
            columns[name] = [getattr(result, name) for result in results]
        for rank in range(MAX_PLANS):
            plans = [result.plans[rank] if rank < len(result.plans) else None for result in results]
            columns |= self._plan_columns(f"plan.{rank + 1}", plans)
        return pd.DataFrame(columns | self._plan_columns("nearest", [result.nearest for result in results]))

    def _plan_columns(self, prefix: str, plans: list[Plan | None]) -> dict[str, Any]:
        """Each has one type whether or not it is empty, so that the parts of a file agree."""
        import pandas as pd

        is_amount = LINKS[self.scale].task == "regression"
        predictions = [plan and (plan.prediction if is_amount else label_key(plan.prediction)) for plan in plans]
        changes = [plan and msgspec.json.encode(plan.changes).decode() for plan in plans]
        return {
            prefix: pd.Series([plan and str(plan) for plan in plans], dtype="string"),
            f"{prefix}.changes": pd.Series(changes, dtype="string"),
            f"{prefix}.cost": pd.Series([plan and plan.cost for plan in plans], dtype=float),
            f"{prefix}.score": pd.Series([plan and plan.score for plan in plans], dtype=float),
            f"{prefix}.prediction": pd.Series(predictions, dtype=float if is_amount else "string"),
        }
