"""Predictions as an Arrow stream, with the columns of `to_frame`. The rest of the answer is JSON in its metadata."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from honam.arrays import Floats, Ints
from honam.schema.arrow_rows import to_stream
from honam.schema.sent_cells import SentCells
from honam.scoring.predictions import Predictions, columns_by_model, without_results
from honam.scoring.reasons import NO_REASON, ReasonTable, ReasonText
from honam.scoring.result_columns import CodedColumn, Column, Contributions, ResultColumns, ScalarColumns

ANSWER_KEY, LAYOUT_KEY = b"honam", b"honam.layout"
LABEL_COLUMNS = "prediction", "explained_class"


class Layout(msgspec.Struct):
    """What `from_arrow` needs, beside the columns' names, to give the results back exactly."""

    labels: dict[str, list[Any]]
    class_keys: list[str]
    horizon_keys: list[str]
    feature_names: list[str]
    interaction_names: list[tuple[str, ...]]
    reason_ranks: int | None


def can_be_read_back(predictions: Predictions) -> bool:
    """Whether `from_arrow` can read its stream. One version's batch can, if no two of its terms have one name."""
    results = predictions._results
    if not isinstance(results, ResultColumns):
        return False
    names = results.contributions.interaction_names if results.contributions else ()
    return len(set(map(" × ".join, names))) == len(names)


def to_arrow(predictions: Predictions) -> bytes:
    """A feature that one version lacks is null in its rows."""
    parts = columns_by_model(predictions)
    table = _table(parts[0][1])
    if len(parts) > 1:
        joined = pa.concat_tables([_table(columns) for _, columns in parts], promote_options="permissive")
        table = joined.take(np.argsort(np.concatenate([places for places, _ in parts])))
    answer: dict[str, Any] = {name: value for name, value in without_results(predictions).items() if name != "results"}
    metadata = {ANSWER_KEY: msgspec.json.encode(answer)}
    if can_be_read_back(predictions):
        metadata[LAYOUT_KEY] = msgspec.json.encode(_layout(parts[0][1]))
    return to_stream(table.replace_schema_metadata(metadata))


def _layout(results: ResultColumns) -> Layout:
    scalars = results.scalars.present().items()
    return Layout(
        labels={name: list(column.values) for name, column in scalars if isinstance(column, CodedColumn)},
        class_keys=list(results.class_keys),
        horizon_keys=list(results.horizon_keys),
        feature_names=list(results.feature_names),
        interaction_names=list(results.contributions.interaction_names) if results.contributions else [],
        reason_ranks=None if results.reasons is None else results.reasons.labels.shape[1],
    )


def _table(results: ResultColumns) -> pa.Table:
    """A reason's value is JSON text, since it may be of any type."""
    arrays = {}
    for name, column in results.to_frame_columns(_json_texts).items():
        arrays[name] = _array(column, is_coded=name in LABEL_COLUMNS and results.probabilities is not None)
    return pa.table(arrays)


def _json_texts(cells: list[Any]) -> list[str]:
    return msgspec.json.Encoder().encode_lines(cells).decode().split("\n")[:-1]


def _array(column: Column, *, is_coded: bool) -> pa.Array:
    if isinstance(column, CodedColumn):
        distinct = _of_cells(column.values).dictionary_encode()
        codes = np.where(column.codes < 0, column.codes + len(column.values), column.codes)
        return pa.DictionaryArray.from_arrays(distinct.indices.take(codes), distinct.dictionary, safe=False)
    array = _of_cells(column) if isinstance(column, list) else pa.array(column)
    return array.dictionary_encode() if is_coded else array


def _of_cells(cells: Sequence[Any]) -> pa.Array:
    try:
        array = pa.array(cells)
    except (pa.ArrowException, OverflowError):  # ids of mixed types, or too large
        return pa.array(list(map(str, cells)))
    return array.cast(pa.string()) if array.type == pa.null() else array


def from_arrow(content: bytes, index: Any) -> Predictions:
    """The reverse of `to_arrow`. No object is made for a row until its result is asked for."""
    batch = pa.ipc.open_stream(content).read_next_batch()
    columns, metadata = dict(zip(batch.schema.names, batch.columns, strict=True)), batch.schema.metadata
    layout = msgspec.json.decode(metadata[LAYOUT_KEY], type=Layout)

    def matrix(prefix: str, keys: Sequence[str]) -> Floats | None:
        """[rows, keys]"""
        names = [f"{prefix}.{key}" for key in keys]
        return np.stack([columns[name].to_numpy() for name in names]).T if names and names[0] in columns else None

    def scalar(name: str) -> Column:
        if name in layout.labels:
            return CodedColumn(layout.labels[name], columns[name].indices.to_numpy())
        cells: NDArray[Any] = columns[name].to_numpy(zero_copy_only=False)
        return list(cells.tolist()) if name in ("id", "audit_id") else cells

    features = matrix("feature", layout.feature_names)
    predictions = Predictions.from_dict(msgspec.json.decode(metadata[ANSWER_KEY]) | {"results": []}, index)
    predictions._results = ResultColumns(
        scalars=ScalarColumns(**{name: scalar(name) for name in ScalarColumns._fields if name in columns}),
        class_keys=layout.class_keys,
        probabilities=matrix("probability", layout.class_keys),
        horizon_keys=layout.horizon_keys,
        risks=matrix("risk", layout.horizon_keys),
        interval=matrix("interval", ("low", "high")),
        feature_names=layout.feature_names,
        contributions=None if features is None else _contributions(columns, features, layout),
        attributions=matrix("attribution", layout.feature_names),
        reasons=None if layout.reason_ranks is None else _reasons(columns, layout.reason_ranks),
    )
    return predictions


def _by_rank(ranks: Sequence[Any], rows: int, dtype: type) -> Any:
    """[rows, ranks], from an array for each rank."""
    return np.array(ranks, dtype).reshape(len(ranks), rows).T


def _contributions(columns: dict[str, pa.Array], features: Floats, layout: Layout) -> Contributions:
    ranked = [name for name in columns if name.startswith("interaction.") and name.count(".") == 1]
    rows = len(features)
    return Contributions(
        baseline=columns["baseline"].to_numpy(),
        offset=columns["offset"].to_numpy(),
        remainder=columns["remainder"].to_numpy(),
        features=features,
        interaction_names=layout.interaction_names,
        interaction_indices=_by_rank([columns[name].indices.to_numpy() for name in ranked], rows, np.int64),
        interaction_values=_by_rank([columns[f"{name}.contribution"].to_numpy() for name in ranked], rows, float),
    )


def _reasons(columns: dict[str, pa.Array], ranks: int) -> ReasonTable:
    """Every rank has the same dictionaries."""
    rows = len(columns["score"])

    def coded(suffix: str) -> tuple[list[Any], Ints]:
        """The distinct values, and each reason's place among them as [rows, ranks]."""
        own = [columns[f"reason.{rank + 1}{suffix}"] for rank in range(ranks)]
        codes = [pc.fill_null(column.indices, NO_REASON).to_numpy() for column in own]
        return own[0].dictionary.to_numpy(zero_copy_only=False).tolist(), _by_rank(codes, rows, np.int64)

    (features, codes, texts), places = zip(*map(coded, ("", ".code", ".text")), strict=True)
    is_filled, sizes = places[0] != NO_REASON, (len(features), len(codes), len(texts))
    distinct, labels_of_filled = np.unique(
        np.ravel_multi_index([each[is_filled] for each in places], sizes), return_inverse=True
    )
    labels = np.full((rows, ranks), NO_REASON)
    labels[is_filled] = labels_of_filled
    named = [
        ReasonText(features[feature], codes[code], texts[text])
        for feature, code, text in zip(*np.unravel_index(distinct, sizes), strict=True)
    ]
    values, value_codes = coded(".value")
    cells = SentCells(value_codes, [*msgspec.json.decode(f"[{','.join(values)}]"), None])
    shortfalls = [columns[f"reason.{rank + 1}.shortfall"].to_numpy() for rank in range(ranks)]
    return ReasonTable(named, labels, np.nan_to_num(_by_rank(shortfalls, rows, float)), cells)
