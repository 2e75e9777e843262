"""Cases that are about nobody, made from a model's own tables to show what it does."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

import numpy as np

from honam.model.model import Model
from honam.records.description import described_columns, summarise
from honam.records.entries import AuditDetail
from honam.reports.notice import customer_copy
from honam.schema.columns import Column
from honam.schema.target import Label
from honam.scoring.wordings import default_text

UNWORDED = "[No wording yet for {}, so a real notice with this reason is withheld]"

Row = dict[str, Any]


@dataclass(frozen=True)
class CodeTotal:
    """What a special code adds to the score, where all the `features` that can hold it do."""

    code: float
    features: list[str]
    effect: float


def code_totals(model: Model, explained_class: Label | None) -> list[CodeTotal]:
    """For each code that several features share. Their interactions count, and other features are averaged out."""
    used = [model.schema.columns[index] for index in model.function.used_features]
    totals = []
    for code in sorted({code for column in used for code in column.special_codes}):
        names = [column.name for column in used if code in column.special_codes]
        if len(names) > 1:
            others = [name for name in model.features if name not in names]
            alone = model.mask(others) if others else model
            row = _typical_case(alone) | dict.fromkeys(names, code)
            result = alone.predict([row], explained_class=explained_class).to_dict()["results"][0]
            totals.append(CodeTotal(code, names, result["score"] - result["baseline"]))
    return totals


def example_notice(model: Model, about: Row) -> str:
    """The customer's copy for an unfavourable case.

    The features that it is `about` take the value that is given or, with None, their worst.
    Raises `ConflictError` if it has no reason, or one about a protected feature.
    """
    if model.target.favourable is not None:
        unworded = (name for name in model.features if not _is_worded(model, name))
        model = model.with_reasons({name: {"text": UNWORDED.format(name)} for name in unworded})
    row = _typical_case(model) if model.target.favourable is None else _unfavourable_case(model, about)
    result = model.explain([row], strict=False).to_dict()["results"][0]
    record: dict[str, Any] = dict.fromkeys(each.name for each in fields(AuditDetail))
    record |= {"id": "EXAMPLE", "time": datetime.now(UTC), "result": result}
    record |= {"inputs": row, "named_inputs": row}
    return customer_copy(AuditDetail(**record), model, [])


def _is_worded(model: Model, name: str) -> bool:
    return name in model.wordings and model.wordings[name].text != default_text(name)


def _typical_case(model: Model) -> Row:
    columns = described_columns(summarise(model)["schema"])
    row: Row = {column["name"]: column["typical"] for column in columns if "formula" not in column}
    if offset := model.schema.offset:
        row[offset.name] = 1 if offset.is_exposure else 0
    return row


def _unfavourable_case(model: Model, about: Row) -> Row:
    """A protected feature takes its best value, since no notice can give it as a reason."""
    row, schema = _typical_case(model), model.schema
    movable = {each.name: each for each in schema.slot_columns if each.name in row and each.values}
    for name in movable.keys() & model.protected:
        row[name] = _values_worst_first(model, row, movable[name])[-1]
    by_importance = [term.features[0] for term in model.importances().features]
    for name in dict.fromkeys([*about, *by_importance, *movable]):
        favoured = model.target.favours(model.scores([row]))
        if name not in about and favoured is not None and not favoured[0]:
            break
        if name in movable and about.get(name) is not None:
            row[name] = about[name]
        elif name in movable and name not in model.protected:
            row[name] = _values_worst_first(model, row, movable[name])[0]
    return row


def _values_worst_first(model: Model, row: Row, column: Column) -> list[Any]:
    target, values = model.target, column.named_values or column.values
    scores = model.scores([row | {column.name: value} for value in values])
    if target.outputs > 1:
        merits = target.probabilities(scores)[:, target.favourable_output]
    else:
        merits = target.direction * scores.reshape(-1)
    return [values[index] for index in np.argsort(merits, kind="stable")]
