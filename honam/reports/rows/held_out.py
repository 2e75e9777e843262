"""The held-out rows that a model brings when it is registered."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.parquet

from honam.errors import InputError, quoted
from honam.model.model import Model
from honam.records.bands import parse_bands
from honam.reports.holdout import MAX_HOLDOUT_ROWS, Holdout
from honam.reports.rows.choice import RowChoice
from honam.reports.rows.reviewed import Reviewed, seen_by_parts
from honam.reports.rows.sample import Sample
from honam.reports.rows.user_table import column_of, read_user_table
from honam.reports.statistics.metrics import stored_metrics
from honam.schema.conversion import Rows, as_frame
from honam.schema.frames import count_texts
from honam.schema.values import is_missing, normalise_text


def as_holdout(
    model: Model, given: "Holdout | Rows | None", columns: RowChoice, group_by: str | None = None
) -> Holdout:
    """Of a table, only the inputs, the protected columns and the rows that have an outcome are kept."""
    if given is None or isinstance(given, Holdout):
        if given is None or columns != RowChoice():
            raise InputError(
                "invalid_option", "outcome, weight, protected and bands name columns of a `holdout` table."
            )
        return given
    bands = parse_bands(columns.bands)
    rows = read_user_table(
        [model],
        as_frame(given),
        outcome=columns.outcome or model.target.name,
        duration=columns.duration,
        protected=list(dict.fromkeys([*(columns.protected or ()), *bands])),
        weight=columns.weight,
        group_by=group_by,
        bands=bands,
    )
    labelled = rows.take(np.flatnonzero(~np.isnan(rows.outcomes)))
    if not len(labelled):
        raise InputError("invalid_outcome", "No held-out row has an outcome.")
    return labelled.sample(MAX_HOLDOUT_ROWS, seed=0)


def holdout_of_product(
    model: Model, parts: Sequence[Reviewed], columns: RowChoice, kept: Sequence[str], inherited: Mapping[str, Any]
) -> Holdout:
    """From the table in `columns`, with the `kept` ones beside its inputs. `inherited` are the parts' settings."""
    table = as_frame(columns.data).reset_index(drop=True)
    present = {normalise_text(str(name)) for name in table.columns}
    if normalise_text(model.target.name) not in present:
        message = f"The held-out rows have no column {quoted(model.target.name)}. Name their outcomes as the target."
        raise InputError("unknown_column", message)
    if blank := int(column_of(table, model.target.name).map(is_missing).sum()):
        cause = f"{blank:,} held-out row(s) have no {quoted(model.target.name)}"
        raise InputError(
            "invalid_outcome", f"{cause}. Write 0 where there was no claim, and remove any that are unknown."
        )
    if warning := seen_by_parts(parts, table):
        raise InputError("training_data", warning)
    if columns.protected is None:
        columns = replace(
            columns, protected=[each for each in inherited["protected"] if normalise_text(each) in present]
        )
    group_by = inherited["group_by"] if normalise_text(inherited["group_by"] or "") in present else None
    holdout = as_holdout(model, table, replace(columns, data=None), group_by)
    names = {normalise_text(str(name)): str(name) for name in holdout.rows}
    rows = holdout.rows.rename(columns={names[normalise_text(name)]: name for name in model.schema.inputs})
    for values in (column_of(table, name) for name in kept):
        count_texts(values, str(values.name))  # refuses what is not a value
        if normalise_text(str(values.name)) not in names:
            rows[str(values.name)] = values
    return replace(holdout, rows=rows)


def read_holdout(model: Model, data: bytes, enforce: Callable[[str, int, str], None]) -> Holdout:
    """From `Holdout.to_bytes`. What does not fit the model is refused now, or every later report would fail."""
    try:
        layout = pyarrow.parquet.read_metadata(io.BytesIO(data))
        enforce("max_holdout_cells", layout.num_rows * layout.num_columns, "held-out values")
        holdout = Holdout.from_bytes(data)
        outcomes = holdout.outcomes.astype(float)
        weights = np.ones(1) if holdout.weights is None else holdout.weights.astype(float)
    except (pyarrow.ArrowException, OSError, KeyError, ValueError) as error:
        message = f"The held-out rows are damaged, or not from `Holdout.to_bytes`: {quoted(str(error))}."
        raise InputError("invalid_holdout", message) from None
    classes = () if model.target.horizons else model.target.classes
    if not len(holdout) or not (np.isin(outcomes, range(len(classes))) if classes else np.isfinite(outcomes)).all():
        wanted = f"the index of one of {quoted(classes)}" if classes else "a number"
        raise InputError("invalid_holdout", f"There must be held-out rows, and each one's outcome must be {wanted}.")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError("invalid_holdout", "The held-out rows' weights must be 0 or more, and not all 0.")
    return holdout


def held_out_metrics(model: Model, holdout: Holdout) -> dict[str, Any]:
    return stored_metrics(Sample.of(model, holdout).tally())
