"""Plans for recourse. Under a canary, a row's are for the version that decides it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from honam.api.decisions import RecourseRequest
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.scoring import acceptable_rows, cause_for_log, chosen_rows
from honam.model.model import Model
from honam.schema.json_rows import json_rows
from honam.schema.values import normalise_text
from honam.scoring.recourse.limits import Changeable
from honam.scoring.recourse.results import Recourse, RecourseResult

log = logging.getLogger(__name__)


@carry_out.register
def recourse(request: RecourseRequest, context: Context) -> Recourse:
    ids, strict = request.ids, request.is_strict(context.strict)
    champions = context.served(request.model).recourse(
        request.rows, request.changeable, ids=ids, max_changes=request.max_changes, strict=strict
    )
    canary = context.rollout_of(request.model) if ids else None
    if not (canary and (chosen := chosen_rows(canary, ids, len(champions.results)))):
        return champions
    try:
        taken, challengers = _challengers_plans(context.served(canary.challenger), request, chosen, strict=strict)
    except Exception as error:
        log.warning("%s gave no plans, so its rows get the champion's: %s", canary.challenger, cause_for_log(error))
        return champions
    if len(taken) == len(champions.results):
        return challengers
    results = _naming_model(champions)
    for place, result in zip(taken, _naming_model(challengers), strict=True):
        results[place] = result
    return replace(champions, results=results)


def _challengers_plans(
    challenger: Model, request: RecourseRequest, chosen: Sequence[int], *, strict: bool
) -> tuple[list[int], Recourse]:
    """With the places of the chosen rows that it can take."""
    rows, ids = json_rows(request.rows)[0], request.ids or []
    taken = [chosen[each] for each in acceptable_rows(challenger, [rows[place] for place in chosen], strict=strict)]
    return taken, challenger.recourse(
        [rows[place] for place in taken],
        request.changeable and _read_by(challenger, request.changeable),
        ids=[ids[place] for place in taken],
        max_changes=request.max_changes,
        strict=strict,
    )


def _read_by(model: Model, changeable: Changeable) -> Changeable:
    """Callers name the champion's features, and a change to one that the challenger lacks would do nothing."""
    inputs = set(map(normalise_text, model.schema.inputs))
    names = [name for name in changeable if normalise_text(name) in inputs]
    return {name: changeable[name] for name in names} if isinstance(changeable, Mapping) else names


def _naming_model(answer: Recourse) -> list[RecourseResult]:
    return [replace(result, model=answer.model, threshold=answer.threshold) for result in answer.results]
