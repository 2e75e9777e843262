"""Answers a request for recourse: scores the rows, plans for the unfavourable ones, and checks each plan."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.errors import InputError, quoted
from honam.interruption import checkpoint
from honam.kinds.interface import ScoreFunction
from honam.schema.conversion import Rows, as_rows
from honam.schema.encoder import Encoded
from honam.schema.input_warnings import InputWarnings
from honam.schema.target import Label, Target
from honam.scoring.recourse.effects import Effects, margins
from honam.scoring.recourse.limits import Limits
from honam.scoring.recourse.moves import mover_for
from honam.scoring.recourse.planner import Proposal, Proposals, RowPlanner
from honam.scoring.recourse.results import Plan, Recourse, RecourseResult, Status
from honam.scoring.results import RowId
from honam.scoring.scorer import Scorer, checked_ids

FEW_CHANGES, MAX_CHANGES = 3, 6


class PlannedRows(NamedTuple):
    """The answer, with all that had to be assumed, which a batch job counts."""

    recourse: Recourse
    input_warnings: InputWarnings


def favourable_outcome(target: Target) -> Label:
    """Raises `InputError` unless the model makes decisions that have a favourable side."""
    if target.favourable is None:
        message = "This model has no favourable outcome for a plan to reach. Train it again, and name one."
        raise InputError("recourse_unavailable", message)
    if not target.classes and target.threshold is None:
        message = "This regression has no threshold, so it makes no decision to change. Publish a variant that has one."
        raise InputError("recourse_unavailable", message)
    return target.favourable


class RecourseSolver:
    """Plans for any rows, with one set of changeable features. `Model.recourse` describes `max_changes`."""

    def __init__(
        self,
        function: ScoreFunction,
        target: Target,
        scorer: Scorer,
        density: Floats,
        changeable: Mapping[str, Limits],
        max_changes: int | None,
    ) -> None:
        if max_changes is not None and (
            not isinstance(max_changes, int | np.integer) or not 1 <= max_changes <= MAX_CHANGES
        ):
            message = f"max_changes must be a whole number from 1 to {MAX_CHANGES}, got {quoted(max_changes)}."
            raise InputError("invalid_option", message)
        self._target, self._scorer, self._favourable = target, scorer, favourable_outcome(target)
        self._change_counts = [int(max_changes)] if max_changes else range(FEW_CHANGES, MAX_CHANGES + 1)
        schema = function.schema
        self._movers = {
            feature: mover_for(schema, feature, changeable[name], density)
            for feature, name in enumerate(schema.slots)
            if name in changeable and name not in schema.unused
        }
        self._effects = Effects(function, scorer, target, self._movers, self._change_counts[-1])

    def answer(self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, *, strict: bool) -> PlannedRows:
        rows, encoder = as_rows(rows), self._scorer.encoder
        encoded = encoder.encode(rows, strict=strict)
        scores = self._scorer.scores(encoded)
        row_ids = [None] * len(scores) if ids is None else checked_ids(ids, len(scores))
        wanted = np.tile(np.array(list(self._movers), np.int64), (len(scores), 1))
        cells = encoder.cells(rows, encoded.values, wanted).to_array()
        results = [
            self._result(row_id, encoded, row, scores[row], dict(zip(self._movers, cells[row], strict=True)))
            for row, row_id in enumerate(row_ids)
        ]
        target, (warnings, omitted) = self._target, encoded.warnings.for_response()
        recourse = Recourse(model_id, target.scale, target.threshold, self._favourable, warnings, omitted, results)
        return PlannedRows(recourse, encoded.warnings)

    def _result(
        self, row_id: RowId | None, encoded: Encoded, row: int, scores: Floats, cells: Mapping[int, Any]
    ) -> RecourseResult:
        """From the row's scores as [outputs], and what was sent for each changeable feature."""
        checkpoint()
        plans: list[Plan] = []
        nearest, is_complete = None, True
        status: Status = "favourable"
        message = "The decision is favourable already."
        if not self._favours(scores):
            values = encoded.values[:, row]
            planner = RowPlanner(self._movers, self._effects, values, margins(self._target, scores))
            proposals = planner.propose(self._change_counts)
            for proposal in [proposals.nearest] if proposals.nearest else proposals.plans:
                plan, is_favourable = self._scored(proposal, values, cells)
                if is_favourable:
                    plans.append(plan)
                else:
                    nearest = nearest or plan
            status, is_complete = "found" if plans else "none", proposals.is_complete
            message = self._message(proposals, len(plans), has_nearest=nearest is not None)
        return RecourseResult(
            id=row_id,
            **self._decision(scores),
            status=status,
            message=message,
            plans=plans,
            nearest=None if plans else nearest,
            is_complete=is_complete,
        )

    def _scored(self, proposal: Proposal, values: Floats, cells: Mapping[int, Any]) -> tuple[Plan, bool]:
        """The plan, and whether it is favourable. Its values are read and scored as a request's would be."""
        movers, encoder = self._movers, self._scorer.encoder
        changes = {feature: movers[feature].cell(target) for feature, target in proposal.targets.items()}
        scores = self._scorer.scores(encoder.encode_changed(values, changes))[0]
        plan = Plan(
            changes={movers[feature].column.name: cell for feature, cell in changes.items()},
            current={movers[feature].column.name: _plain(cells[feature]) for feature in changes},
            cost=proposal.cost,
            **self._decision(scores),
        )
        return plan, self._favours(scores)

    def _favours(self, scores: Floats) -> bool:
        return bool(self._target.favours(scores[None]))

    def _decision(self, scores: Floats) -> dict[str, Any]:
        target, score = self._target, float(scores[self._target.favourable_output])
        if not target.classes:
            return {"score": score, "prediction": target.inverse_link(scores[None]).item(), "probabilities": None}
        probabilities = target.probabilities(scores[None])
        return {
            "score": score,
            "prediction": target.classes[target.decide(probabilities)[0]],
            "probabilities": dict(zip(target.class_keys, probabilities[0].tolist(), strict=True)),
        }

    def _message(self, proposals: Proposals, plans: int, *, has_nearest: bool) -> str:
        if plans:
            sentences = [f"{_counted(plans, 'plan')} would make the decision favourable."]
        elif has_nearest:
            most = _counted(self._change_counts[-1], "change")
            sentences = [f"No plan of up to {most} makes the decision favourable within the limits."]
        else:
            sentences = ["No change within the limits brings the decision any nearer to favourable."]
        if proposals.stuck and not plans:
            names = ", ".join(self._movers[feature].column.name for feature in proposals.stuck)
            sentences.append(f"These are missing, or a special code, or have no value to move to: {names}.")
        if not proposals.is_complete:
            sentences.append("The search stopped at its limit, so it may have missed some.")
        return " ".join(sentences)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _plain(cell: Any) -> Any:
    """A file's 8 is read as 8.0, and should be shown as it was written."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
