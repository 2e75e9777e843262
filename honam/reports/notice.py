"""A decision notice: one recorded decision as an HTML page with no script, and nothing to fetch.

Both copies say what was recorded, and score nothing again. `rewordings` are the later variants of the deciding version
that have its scores, newest first. They supply only the wordings and labels that the version itself lacks.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import msgspec

from honam.display.formats import amount, number, typeset, with_unit
from honam.display.templates import render
from honam.errors import ConflictError, quoted
from honam.model.model import Model
from honam.records.decisions import decision_of, is_favourable, rule_of
from honam.records.entries import AuditDetail, VersionDetail
from honam.schema.columns import Column
from honam.schema.levels import MISSING
from honam.schema.number_reader import NumberReader
from honam.schema.row_reader import cut_to_limit
from honam.schema.sent_cells import shown_cell, shown_result
from honam.schema.target import label_key
from honam.schema.values import category_text
from honam.scoring.json_types import ReasonDict
from honam.scoring.notice_labels import SIDES, NoticeLabels, code_keys, value_key
from honam.scoring.wording_table import FeatureLabels, wording_table
from honam.scoring.wordings import ReasonRules, Wording, default_text, missing_text

VERDICTS = {True: "Favourable", False: "Unfavourable", None: None}
FILE_COPY = "For internal use, ask for the file copy."
YEARS = (1800, 2200)


def file_copy(record: AuditDetail, version: VersionDetail, rewordings: Sequence[VersionDetail]) -> str:
    return render(
        "notice_file_copy.html",
        record=record,
        result=record.result,
        version=version,
        target=version.target,
        is_favourable=version.rule and is_favourable(record.result, version.rule),
        inputs=[(name, _as_sent(cell)) for name, cell in record.inputs.items()],
        rewordings=rewordings,
        text=_as_sent,
    )


def _as_sent(cell: Any) -> str:
    return "(missing)" if cell is None or cell == "" else label_key(cell)


def customer_copy(record: AuditDetail, model: Model, rewordings: Sequence[VersionDetail]) -> str:
    """The template is given only what the customer may see. Raises `ConflictError` if a reason cannot go out."""
    settings = [each.reason_settings or {} for each in rewordings]
    later_labels = (msgspec.convert(each.get("labels", {}), NoticeLabels) for each in settings)
    labels = reduce(NoticeLabels.filled_from, later_labels, model.labels)
    favourable = is_favourable(record.result, rule_of(model.target))
    reasons = [] if favourable else record.result.get("reasons") or []
    tables = [_wording_table(model, each) for each in settings]
    texts = [_worded(reason, model, tables, labels) for reason in reasons]
    if favourable is False and not reasons:
        raise _without_reasons(record)
    _refuse_unfit(record, model, reasons, texts)
    decision = decision_of(record.result)
    outcome = decision if model.target.classes or decision is None else SIDES[bool(decision)]
    verdict = (None if outcome is None else labels.outcomes.get(label_key(outcome))) or VERDICTS[favourable]
    has_prediction = not verdict or (labels.target and not model.target.classes)
    return render(
        "notice.html",
        reference=record.audit_id if record.id is None else record.id,
        time=record.time,
        is_simulated=record.source == "simulated",
        verdict=verdict,
        prediction=has_prediction and f"{labels.target or model.target.name}: {_prediction(record, model)}",
        is_unfavourable=favourable is False,
        reasons=list(dict.fromkeys(texts)),  # a later rewording may give two features one text
        inputs=list(_inputs(record, model, labels)),
    )


def _wording_table(model: Model, settings: dict[str, Any]) -> list[FeatureLabels]:
    rules = {key: value for key, value in settings.items() if key in ReasonRules.__struct_fields__}
    wordings = msgspec.convert(settings["wordings"], dict[str, Wording])
    return wording_table(model.schema, wordings, msgspec.convert(rules, ReasonRules))


def _worded(reason: ReasonDict, model: Model, tables: list[list[FeatureLabels]], labels: NoticeLabels) -> str | None:
    """The first text that a person wrote for it: the recorded one, or else a later rewording's."""
    name, index = reason["feature"], model.schema.index(reason["feature"])
    column = model.schema.columns[index]
    texts = [reason["text"], *(table[index].of_cell(column, reason["value"]).text for table in tables)]
    if written := [text for text in texts if text not in (default_text(name), missing_text(name))]:
        return written[0]
    return f"Not provided: {labels.features[name]}" if missing_text(name) in texts and name in labels.features else None


def _without_reasons(record: AuditDetail) -> ConflictError:
    cause = (
        "nothing set this case far enough below the ones that it is compared with. A person should review it"
        if "reasons" in record.result
        else "the request did not ask for an explanation, and only one that does records the reasons"
    )
    message = f"The customer's copy is withheld. This unfavourable decision has no reason, since {cause}. {FILE_COPY}"
    return ConflictError("no_reason", message)


def _refuse_unfit(record: AuditDetail, model: Model, reasons: list[ReasonDict], texts: list[str | None]) -> None:
    protected = list(_protected_in(reasons, record, model))
    unworded = [each["feature"] for each, text in zip(reasons, texts, strict=True) if text is None]
    causes = []
    if protected:
        causes.append(
            f"A reason is about the protected {_listed(protected)}, which no wording makes fit to send. A person "
            "should review this decision, and masking a feature takes it out of later ones."
        )
    if unworded := [name for name in unworded if name not in protected]:
        causes.append(
            f"There is no wording for the reason about {_listed(unworded)}. Reword the reasons of "
            f"{record.model}, and ask again: the variant need not be promoted."
        )
    if missing := [each["feature"] for each in reasons if each["feature"] in unworded and each["value"] is None]:
        causes.append(
            f"Where {_listed(missing)} is missing, it takes a label for the feature itself, or a reason of its own."
        )
    if causes:
        message = " ".join(["The customer's copy is withheld.", *causes, FILE_COPY])
        code = "protected_reason" if protected else "unworded_reason"
        raise ConflictError(code, message, feature=(protected or unworded)[0])


def _protected_in(reasons: list[ReasonDict], record: AuditDetail, model: Model) -> Iterator[str]:
    """A reason is the sum of a group, so a protected feature is in it even where another speaks for the group."""
    table, cells = wording_table(model.schema, model.wordings, model.reason_rules), _cells(record, model)

    def group_of(index: int) -> int:
        column = model.schema.columns[index]
        return table[index].of_cell(column, cells.get(column.name)).group

    groups = {group_of(model.schema.index(reason["feature"])) for reason in reasons}
    for index in model.function.used_features:
        if model.features[index] in model.protected and group_of(index) in groups:
            yield model.features[index]


def _listed(names: list[str]) -> str:
    return ", ".join(map(quoted, names))


def _prediction(record: AuditDetail, model: Model) -> str:
    prediction, unit = record.result["prediction"], model.target.unit
    if model.target.classes:
        return label_key(prediction)
    return typeset(with_unit(f"{prediction:z,.2f}" if unit else number(float(prediction)), unit))


def _cells(record: AuditDetail, model: Model) -> dict[str, Any]:
    """What was sent, and what the formulas make of it."""
    derived = model.scorer.encoder.derived([cut_to_limit(record.inputs)])
    return record.named_inputs | {name: shown_result(values[0]) for name, values in derived.items()}


def _inputs(record: AuditDetail, model: Model, labels: NoticeLabels) -> Iterator[tuple[str, str]]:
    """Those that can change a score."""
    cells, schema = _cells(record, model), model.schema
    for slot in sorted(schema.behind(model.function.used_features), key=lambda slot: (slot in schema.formulas, slot)):
        column = schema.slot_columns[slot]
        cell = cells.get(column.name)
        yield labels.features.get(column.name, column.name), labels.of_value(column, cell) or _value(column, cell)
    if offset := model.schema.offset:
        value = NumberReader(offset.unit).number(record.named_inputs[offset.name])
        yield labels.features.get(offset.name, offset.name), typeset(amount(value, offset.unit))


def _value(column: Column, cell: Any) -> str:
    """One that has no label."""
    key = value_key(column, cell)
    if column.type.is_text:
        return key if key in column.categories else category_text(cell) or "Not provided"
    if key == MISSING:
        return "Could not be worked out" if column.formula else "Not provided"
    if column.formula and not float(cell).is_integer():
        return typeset(number(cell))
    if not column.is_continuous:
        return "Yes" if column.reader()(cell) else "No"
    if key in code_keys(column):
        return typeset(f"Code {key}")
    is_year = not column.unit and column.is_whole and YEARS[0] <= column.knots[0] <= column.knots[-1] <= YEARS[1]
    return typeset(key if is_year else amount(shown_cell(column.reader(), cell), column.unit))
