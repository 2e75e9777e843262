"""The held-out rows that a model brings when it is registered from Python."""

from typing import Any

import numpy as np

from honam.errors import InputError
from honam.model.model import Model
from honam.reports.holdout import MAX_HOLDOUT_ROWS, Holdout
from honam.reports.interface import RowChoice
from honam.reports.rows.bands import parse_bands
from honam.reports.rows.sample import Sample
from honam.reports.rows.user_table import read_user_table
from honam.reports.statistics.metrics import stored_metrics
from honam.schema.conversion import Rows, as_frame


def as_holdout(model: Model, given: "Holdout | Rows | None", columns: RowChoice) -> Holdout:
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
        protected=list(dict.fromkeys([*(columns.protected or ()), *bands])),
        weight=columns.weight,
        bands=bands,
    )
    labelled = rows.take(np.flatnonzero(~np.isnan(rows.outcomes)))
    if not len(labelled):
        raise InputError("invalid_outcome", "No held-out row has an outcome.")
    return labelled.sample(MAX_HOLDOUT_ROWS, seed=0)


def held_out_metrics(model: Model, holdout: Holdout) -> dict[str, Any]:
    return stored_metrics(Sample.of(model, holdout).tally())
