"""What `predict` and `explain` return, from a `Model` and from a `Client` alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import msgspec

from honam.display.html_tables import note, section, table
from honam.kinds.interface import Decomposition
from honam.schema.input_warnings import InputWarning
from honam.schema.json_rows import RowMaker, dicts_of, objects_of
from honam.schema.links import Scale
from honam.scoring.json_types import PredictionsDict, ResultDict, WarningDict
from honam.scoring.one_result import OneResult
from honam.scoring.result_columns import CodedColumn, Column, ResultColumns, ResultRecords
from honam.scoring.results import MAX_CLASSES, Ranking, Reference, Result, summary_row

if TYPE_CHECKING:
    import pandas as pd

PRINTED_ITEMS = 5
SLICE_ROWS = 100
SHOWN_ROWS, SHOWN_WARNINGS = 10, 3

_encode = msgspec.json.Encoder().encode


@dataclass(eq=False, repr=False)
class Predictions:
    """The answer for a batch of rows. `results` has one `Result` a row, and `to_frame()` the same as a table.

    Two are equal if their attributes and all their results are, wherever they were scored.

    Attributes:
        model: The version that answered, if the model came from a registry. Where a canary has answered only some
            rows, it is the champion, and each result names its own.
        scale: The units of scores and terms: `target`, `log`, `log-odds`, `logit` or `log-hazard`.
        threshold: The probability or amount that decides, if there is one.
        decomposition: `centred` or `raw`, as was asked for.
        ranking: `shortlist` if the model has too many interactions to rank them all, or else `complete`.
        warnings: The first 100 things that had to be assumed about the inputs.
        warnings_omitted: How many more there were.
        reference: Whom the reasons compare a row with, if there are reasons.
        max_reasons: The most reasons that this model gives a row, if there are reasons.
    """

    model: str | None
    scale: Scale
    threshold: float | None
    decomposition: Decomposition
    ranking: Ranking
    warnings: list[InputWarning]
    warnings_omitted: int
    _results: ResultColumns | ResultRecords | OneResult
    _index: Any = None
    reference: Reference | None = None
    max_reasons: int | None = None
    _typed_results: list[Result] | None = field(default=None, init=False)

    @property
    def results(self) -> list[Result]:
        """One for each row, in order."""
        if self._typed_results is None:  # `cached_property` takes a lock, which is a twentieth of one row's time
            self._typed_results = self._results.to_results()
        return self._typed_results

    def __len__(self) -> int:
        return self._results.rows

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Predictions):
            return NotImplemented
        return self._attributes() == other._attributes() and self.results == other.results

    def __repr__(self) -> str:
        first_results = self._results.select(slice(PRINTED_ITEMS)).to_results()
        texts = {name: repr(value) for name, value in self._attributes().items()}
        texts["warnings"] = _abridged(self.warnings[:PRINTED_ITEMS], len(self.warnings))
        texts["results"] = _abridged(first_results, len(self))
        return f"Predictions({', '.join(f'{name}={text}' for name, text in texts.items())})"

    def _attributes(self) -> dict[str, object]:
        return {item.name: getattr(self, item.name) for item in fields(self) if not item.name.startswith("_")}

    def _repr_html_(self) -> str:
        return _predictions_html(self)

    def to_frame(self) -> "pd.DataFrame":
        """The results as a table.

        Returns:
            One row a result, on the index of the frame that was scored. Its columns are `prediction`, `score`,
            `probability.LABEL`, `risk.HORIZON`, `feature.NAME`, `interaction.1`, `attribution.NAME`, `reason.1` and
            so on.
        """
        import pandas as pd

        def array_of(column: Column) -> Any:
            if isinstance(column, CodedColumn):
                return pd.Series(column.values).array.take(column.codes)
            return column.copy()

        def frame_of(results: ResultColumns, index: Any) -> "pd.DataFrame":
            columns = {name: array_of(column) for name, column in results.to_frame_columns().items()}
            return pd.DataFrame(columns, index=index, copy=False)

        parts = columns_by_model(self)
        if len(parts) == 1:
            return frame_of(parts[0][1], self._index)
        # A feature that one version lacks is missing in its rows.
        joined = pd.concat([frame_of(results, places) for places, results in parts]).sort_index()
        return joined.set_axis(range(len(self)) if self._index is None else self._index)

    def to_dict(self) -> PredictionsDict:
        """The results as plain dicts and lists.

        Returns:
            What the HTTP service sends for the same rows.
        """
        results = self._results.to_records()
        for result in results:
            for interaction in result.get("interactions", ()):
                interaction["features"] = list(interaction["features"])
        return self._body(results)

    def _body(self, results: list[ResultDict]) -> PredictionsDict:
        return {
            "model": self.model,
            "scale": self.scale,
            "threshold": self.threshold,
            "decomposition": self.decomposition,
            "ranking": self.ranking,
            "reference": self.reference,
            "max_reasons": self.max_reasons,
            "warnings": warning_dicts(self.warnings) if self.warnings else [],
            "warnings_omitted": self.warnings_omitted,
            "results": results,
        }

    @classmethod
    def from_dict(cls, body: PredictionsDict, index: Any = None) -> "Predictions":
        """The reverse of `to_dict`.

        Args:
            body: A response from `/predict` or `/explain`, parsed.
            index: The index that `to_frame` is to use. It counts from 0 by default.

        Returns:
            The same answer, typed.
        """
        return cls(
            model=body["model"],
            scale=body["scale"],
            threshold=body["threshold"],
            decomposition=body["decomposition"],
            ranking=body["ranking"],
            warnings=msgspec.convert(body["warnings"], list[InputWarning]),
            warnings_omitted=body["warnings_omitted"],
            _results=ResultRecords(body["results"]),
            _index=index,
            reference=body["reference"],
            max_reasons=body["max_reasons"],
        )


def _abridged(shown: Sequence[object], total: int) -> str:
    rest = [f"... and {total - len(shown):,} more"] if total > len(shown) else []
    return f"[{', '.join([*map(repr, shown), *rest])}]"


def _predictions_html(predictions: Predictions) -> str:
    # Only the rows that are shown become `Result`s, which a large batch would take long to build.
    results = replace(predictions, _results=predictions._results.select(slice(SHOWN_ROWS))).results
    parts = []
    if results:
        index = range(len(results)) if predictions._index is None else predictions._index[: len(results)]
        classes = list(results[0].probabilities or ())[:MAX_CLASSES]
        rows = [{"": str(label)} | summary_row(result, classes) for label, result in zip(index, results, strict=True)]
        headers = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        parts.append(table(headers, [[row[name] for name in headers] for row in rows]))
        shown = f"The first {len(results)} rows are shown. " if len(results) < len(predictions) else ""
        parts.append(note(f"{shown}Scores are on the {predictions.scale} scale. to_frame() has every row and column."))
    parts += [note(f"Warning: {warning.message}") for warning in predictions.warnings[:SHOWN_WARNINGS]]
    if more := len(predictions.warnings[SHOWN_WARNINGS:]) + predictions.warnings_omitted:
        parts.append(note(f"And {more:,} more warning(s)."))
    source = f" from {predictions.model}" if predictions.model else ""
    return section(f"{len(predictions):,} prediction(s){source}", *parts)


def with_audit_ids(predictions: Predictions, audit_ids: list[str | None]) -> Predictions:
    """The same predictions, changed so that each result names its audit record."""
    predictions._results = predictions._results.with_audit_ids(audit_ids)
    return predictions


def columns_by_model(predictions: Predictions) -> list[tuple[Sequence[int], ResultColumns]]:
    """For each version that answered, the places of its rows and their results. There is at least one."""
    results = predictions._results
    if isinstance(results, ResultColumns):
        return [(range(results.rows), results)]
    records, places_by_model = results.to_records(), dict[str | None, list[int]]()
    for place, record in enumerate(records):
        places_by_model.setdefault(record.get("model"), []).append(place)
    return [
        (places, ResultRecords([records[place] for place in places]).to_columns(predictions.max_reasons))
        for places in places_by_model.values() or [[]]
    ]


def without_results(predictions: Predictions) -> PredictionsDict:
    return predictions._body([])


def ids_and_scores(predictions: Predictions) -> tuple[list[str | None], list[float | None]]:
    """The audit ids and the scores, without building a batch's results."""
    results = predictions._results
    if isinstance(results, ResultColumns):
        return list(results.scalars.audit_id), results.scalars.score.tolist()  # type: ignore[arg-type, union-attr]
    records = results.to_records()
    return [each["audit_id"] for each in records], [each["score"] for each in records]


def result_slices(predictions: Predictions, nested: RowMaker = dicts_of) -> Iterator[list[ResultDict]]:
    """The results as dicts, a few rows at a time. In a batch, `nested` makes the objects within them.

    Making, encoding or collecting a large batch's dicts in one go would hold the GIL for tenths of a second.
    """
    results = predictions._results
    for start in range(0, results.rows, SLICE_ROWS):
        some = results.select(slice(start, start + SLICE_ROWS)) if results.rows > SLICE_ROWS else results
        yield some.to_records(nested) if isinstance(some, ResultColumns) else some.to_records()


def to_json(predictions: Predictions) -> bytes:
    """The JSON of `to_dict`."""
    results = predictions._results
    if results.rows <= 1:
        return _encode(predictions._body(results.to_records()))
    opening = msgspec.json.encode(without_results(predictions)).removesuffix(b"]}")  # the results come last
    pieces = [opening]
    for records in result_slices(predictions, objects_of):
        pieces += [msgspec.json.encode(records)[1:-1], b","]
    return b"".join([*pieces[:-1], b"]}"])


def warning_dicts(warnings: Sequence[InputWarning]) -> list[WarningDict]:
    return [{"code": w.code, "row": w.row, "feature": w.feature, "message": w.message} for w in warnings]
