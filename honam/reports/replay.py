"""Recomputes recorded decisions, with their own version or with another."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from honam.errors import InputError, ModelFileError
from honam.interruption import checkpoint
from honam.model.model import Model
from honam.records.decisions import decision_of, is_favourable, rule_of
from honam.records.entries import AuditRecord
from honam.records.findings import (
    MAX_DISTINCT_NUMBERS,
    MAX_GROUPS,
    OTHERS_GROUP,
    QUANTILE_BINS,
    Flips,
    Replay,
    ReplaySummary,
)
from honam.schema.precision import readable_texts
from honam.schema.row_reader import cut_to_limit
from honam.schema.values import category_text, normalise_text, read_number
from honam.scoring.dispatch import TOLERANCE
from honam.scoring.json_types import ResultDict
from honam.scoring.options import ScoringOptions

MAX_CACHED_BYTES = 2**28
NOT_COMPUTED = "id", "audit_id", "model", "threshold"
MAX_LISTED_INTERACTIONS = 100  # in each of a summary's items


class _LoadedVersions:
    """Keeps as many versions as fit, since the log mixes the records of all that were being served."""

    def __init__(self, load: Callable[[str], tuple[Model, str]]) -> None:
        self._load = load
        self._loaded: OrderedDict[str, tuple[Model, str]] = OrderedDict()
        self._damaged: dict[str, ModelFileError] = {}
        self._bytes = 0

    def get(self, model_id: str) -> tuple[Model, str]:
        if error := self._damaged.get(model_id):
            raise ModelFileError(error.code, error.message)
        if model_id not in self._loaded:
            self._admit(model_id)
        self._loaded.move_to_end(model_id)
        return self._loaded[model_id]

    def _admit(self, model_id: str) -> None:
        try:
            model, sha256 = self._load(model_id)
        except ModelFileError as error:
            self._damaged[model_id] = ModelFileError(error.code, error.message)  # its traceback holds the file
            raise
        self._bytes += _tensor_bytes(model)
        while self._loaded and self._bytes > MAX_CACHED_BYTES:
            _, (least_recent, _) = self._loaded.popitem(last=False)
            self._bytes -= _tensor_bytes(least_recent)
        self._loaded[model_id] = model, sha256


class Replayer:
    """Recomputes records with their own versions, or with `against`. `load` gives a model and its file's hash."""

    def __init__(self, load: Callable[[str], tuple[Model, str]], against: str | None = None) -> None:
        self._load = _LoadedVersions(load).get
        self.against = None if against is None else load(against)[0]

    def replay(self, record: AuditRecord) -> Replay:
        model = self.against
        result = error = None
        try:
            if record.is_damaged:
                raise InputError("damaged_record", record.warnings[0]["message"])
            model = model or self.own_model(record.model, record.model_sha256)
            if model.id != record.model:
                self._refuse_another_target(model, record)
            result = self._recompute(model, record)
        except (InputError, ModelFileError) as failure:
            error = failure.to_dict()
        recorded = record.result
        differences: list[str] = []
        flipped = False
        if result is not None:
            scored = {name: value for name, value in recorded.items() if name not in NOT_COMPUTED}
            differences = list(_differences(scored, result, TOLERANCE * _magnitude(recorded)))
            old, new = decision_of(recorded), decision_of(result)
            flipped = old is not None and new is not None and old != new
        return Replay(
            audit_id=record.audit_id,
            id=record.id,
            time=record.time,
            recorded_model=record.model,
            model=model.id if model and model.id else record.model,
            matches=error is None and not differences,
            flipped=flipped,
            differences=differences,
            recorded_prediction=recorded["prediction"],
            result=result,
            error=error,
        )

    def summarise(self, records: Iterable[AuditRecord], by: Sequence[str] = ()) -> ReplaySummary:
        summary = ReplaySummary(against=self.against.id if self.against else None, groups={column: {} for column in by})
        for record in records:
            checkpoint()
            replay = self.replay(record)
            if replay.matches:
                summary.matched += 1
            if replay.error is not None:
                summary.failed += 1
            if replay.result and "probabilities" not in replay.result:
                change = abs(float(replay.result["prediction"]) - float(record.result["prediction"]))
                summary.largest_change = max(change, summary.largest_change or 0.0)
                if decision_of(record.result) is None or decision_of(replay.result) is None:
                    summary.undecided += 1
            groups = [_tally_for(summary.groups[column], self._group_of(record, column)) for column in by]
            for tally in (summary, *groups):
                tally.records += 1
                if replay.flipped and replay.result:
                    rule = rule_of((self.against or self.own_model(record.model, record.model_sha256)).target)
                    was, now = (is_favourable(each, rule) for each in (record.result, replay.result))
                    tally.flipped += 1
                    if now and not was:
                        tally.to_favourable += 1
                    if was and not now:
                        tally.to_unfavourable += 1
            if replay.error or replay.flipped or not (replay.matches or self.against):
                summary.list_item(_abridged(replay))
        return summary

    def own_model(self, model_id: str, recorded_sha256: str) -> Model:
        model, sha256 = self._load(model_id)
        if sha256 != recorded_sha256:
            raise ModelFileError("checksum_mismatch", f"{model_id} is not the file that made this decision.")
        return model

    def _refuse_another_target(self, model: Model, record: AuditRecord) -> None:
        own, other = self._load(record.model)[0].target, model.target
        if (own.name, set(own.class_keys)) != (other.name, set(other.class_keys)):
            raise InputError("incomparable_models", f"{record.model} and {model.id} do not predict the same thing.")

    def _group_of(self, record: AuditRecord, column: str) -> str:
        sent = [cell for key, cell in record.inputs.items() if normalise_text(key) == normalise_text(column)]
        if not sent:
            return "(not recorded)"
        with suppress(InputError, ModelFileError):  # an offset is no feature, and a damaged file is reported already
            model = self._load(record.model)[0]
            if band := _quantile_group(model, model.schema.index(column), sent[0]):
                return band
        return normalise_text(category_text(sent[0]) or "(missing)")

    def _recompute(self, model: Model, record: AuditRecord) -> ResultDict:
        options = recorded_options(record.options)
        if model.id == record.model:
            options = options._replace(strict=False)  # it was decided, under the rules of its release
        else:
            # Extras that the other version may lack must not hide whether the decision flips.
            has_cutoff = model.population.reference_cutoff is not None
            options = options._replace(uncertainty=False, reference=options.reference if has_cutoff else "all")
        result = model.scorer.answer(model.id, [cut_to_limit(record.inputs)], None, options).to_dict()["results"][0]
        as_stored: ResultDict = msgspec.json.decode(msgspec.json.encode(result))
        return as_stored


def recorded_options(recorded: Mapping[str, Any]) -> ScoringOptions:
    return ScoringOptions(**{name: value for name, value in recorded.items() if name in ScoringOptions._fields})


def _tensor_bytes(model: Model) -> int:
    return sum(np.asarray(tensor).nbytes for tensor in model.function.tensors().values())


def _abridged(replay: Replay) -> Replay:
    """A result can list thousands of interactions. The smaller ones go into its remainder, so it still adds up."""
    if replay.result is None or len(replay.result.get("interactions", ())) <= MAX_LISTED_INTERACTIONS:
        return replay
    result = replay.result.copy()
    result["remainder"] += sum(term["contribution"] for term in result["interactions"][MAX_LISTED_INTERACTIONS:])
    result["interactions"] = result["interactions"][:MAX_LISTED_INTERACTIONS]
    return replace(replay, result=result)


def _quantile_group(model: Model, feature: int, cell: object) -> str | None:
    """A continuous value's quartile in training, which unlike one among the records is the same for every page."""
    column = model.schema.columns[feature]
    if len(column.knots) <= MAX_DISTINCT_NUMBERS:
        return None
    number = read_number(cell)
    if np.isnan(number) or number in column.special_codes:
        return None
    cumulative = model.density[model.schema.rows_of(feature)][: column.levels].cumsum()
    edges = [
        column.knots[place]
        for place in np.searchsorted(cumulative, cumulative[-1] * np.arange(1, QUANTILE_BINS) / QUANTILE_BINS)
    ]
    below, above = [edge for edge in edges if edge < number], [edge for edge in edges if edge >= number]
    texts, bounds = dict(zip(edges, readable_texts(edges), strict=True)), []
    if below:
        bounds.append(f"over {texts[below[-1]]}")
    if above:
        bounds.append(f"up to {texts[above[0]]}")
    return ", ".join(bounds)


def _tally_for(groups: dict[str, Flips], name: str) -> Flips:
    return groups.setdefault(name if name in groups or len(groups) < MAX_GROUPS else OTHERS_GROUP, Flips())


def _magnitude(result: ResultDict) -> float:
    """The size of the terms that were summed, which bounds the rounding error."""
    terms = [result["score"], result.get("baseline", 0), *result.get("features", {}).values()]
    return float(sum(map(abs, terms)))


def _differences(old: Any, new: Any, tolerance: float, path: str = "") -> Iterator[str]:
    """The dotted paths at which two JSON values differ. A list counts as one field."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), tolerance, f"{path}.{key}" if path else key)
    elif isinstance(old, list) and isinstance(new, list):
        pairs = zip(old, new, strict=False)
        if len(old) != len(new) or any(any(_differences(one, two, tolerance, path)) for one, two in pairs):
            yield path
    elif type(old) is float and type(new) is float:
        # A prediction or a probability is not on the score's scale, so it is held to its own size.
        is_term = not path.startswith(("prediction", "probabilities", "risks", "interval"))
        if abs(old - new) > (tolerance if is_term else TOLERANCE * max(1.0, abs(old))):
            yield path
    elif old != new:
        yield path
