"""What a pricing review asks for: the double lift against an incumbent, and how far prices move between versions."""

from itertools import pairwise

import numpy as np

from honam.arrays import Bools, Floats
from honam.display.formats import percent
from honam.errors import InputError, quoted
from honam.records.findings import DoubleLift, LiftBin
from honam.records.stored_types import PriceBandDict, PriceChangesDict
from honam.reports.rows.sample import Sample
from honam.reports.statistics.metrics import tenths
from honam.schema.columns import MIN_DISCLOSED_PEOPLE
from honam.schema.distributions import SCORE_CAP
from honam.schema.values import refuse_first

EDGES = 0.02, 0.05, 0.1, 0.2, 0.5
PERCENTILES = 5, 25, 50, 75, 95
STANDARD_ERRORS = 4


def double_lift(sample: Sample, incumbent: Floats, column: str) -> DoubleLift:
    """`incumbent` is [rows], in the units of the model's own predictions."""
    known, target = sample.has_outcome & (sample.weights > 0), sample.model.target
    predicted = target.inverse_link(sample.scores)
    if target.outputs > 1 or not (predicted[known] > 0).all():
        message = "A double lift needs one positive prediction for each row, as a log link gives."
        raise InputError("invalid_option", message)
    refuse_first(known & (incumbent <= 0), column, "an incumbent's prediction must be a positive number")
    unpriced, known = int((known & np.isnan(incumbent)).sum()), known & ~np.isnan(incumbent)
    if unpriced and not sample.persons.can_disclose(sample.has_outcome & ~known):
        # The report's total less the bins' would give their outcomes.
        known &= ~sample.persons.rows_of(sample.persons.among(known)[:MIN_DISCLOSED_PEOPLE])
    if not sample.mean_outcome(sample.observed, known):
        raise InputError("too_few_rows", f"Too few rows have both an outcome and a value for {quoted(column)}.")
    sample, predicted, incumbent = sample.take(known), predicted[known], incumbent[known]
    _refuse_rates(sample, incumbent / predicted, column)
    weights, everyone = sample.weights, sample.has_outcome
    sizes = weights * (1 if sample.exposures is None else sample.exposures)
    total = sample.outcome_weights(everyone) @ sample.observed
    model_level, incumbent_level = float(weights @ predicted / total), float(weights @ incumbent / total)

    def can_show(rows: Bools) -> bool:
        return sample.persons.can_disclose(rows) and bool(sample.outcome_weights(rows).any())

    bins, errors = [], np.zeros(2)
    for rows in tenths(np.round(np.log(predicted / incumbent), 10), sizes, can_show):
        actual, size = sample.outcome_weights(rows) @ sample.observed, sizes[rows].sum()
        model, other = (weights * rows) @ predicted / model_level, (weights * rows) @ incumbent / incumbent_level
        bins.append(LiftBin(int(rows.sum()), *map(float, (model / other, actual / size, model / size, other / size))))
        errors += np.abs(np.array([model, other]) - actual) / total
    if not bins:
        raise InputError("too_few_rows", "There are too few rows with an outcome for a double lift.")
    model_error, incumbent_error = errors.tolist()
    message = (
        f"Over these groups the model is {percent(model_error)} from the actual figure, on average, and "
        f"{quoted(column)} {percent(incumbent_error)}. Both are rebased to the actual total, of which they came to "
        f"{percent(model_level)} and {percent(incumbent_level)}."
    )
    message += f" {unpriced:,} row(s) with no value for it are left out." if unpriced else ""
    return DoubleLift(column, bins, model_level, incumbent_level, model_error, incumbent_error, message)


def _refuse_rates(sample: Sample, ratios: Floats, column: str) -> None:
    """Beside amounts for each row's own exposure, an annual premium would lose only for being annual."""
    if sample.exposures is None or not (spread := sample.offsets.std()) > 1e-9:
        return
    centred, logs = sample.offsets - sample.offsets.mean(), np.log(ratios)
    slope = centred @ logs / (centred @ centred)
    error = (logs - slope * centred).std() / spread / np.sqrt(len(logs))
    if slope < min(-0.5, -STANDARD_ERRORS * error) and (offset := sample.model.schema.offset):
        cause = f"{quoted(column)} does not rise with {quoted(offset.name)}, so it seems to be a rate"
        raise InputError("invalid_option", f"{cause}. Multiply it by the exposure, as the model's predictions are.")


def price_changes(old: Sample, new: Sample) -> PriceChangesDict | None:
    """Between two log-link models, on the same rows. None for any others, or if the rows are too few to show."""
    everyone = np.ones(len(old), bool)
    if not (
        old.model.target.link.multiplies and new.model.target.link.multiplies and old.persons.can_disclose(everyone)
    ):
        return None
    before, after = (each.model.target.inverse_link(each.scores) for each in (old, new))
    moves = np.minimum(new.scores[:, 0] - old.scores[:, 0], SCORE_CAP)  # an edit can be large enough to overflow
    changes, weights = np.round(np.expm1(moves), 12), old.weights
    # A change that is exactly on an edge goes to the band that is nearer to no change.
    bands = len(EDGES) + np.sign(changes).astype(int) * np.searchsorted(EDGES, np.abs(changes))
    shares = np.bincount(bands, weights, 2 * len(EDGES) + 1) / weights.sum()
    percentiles = np.percentile(changes, PERCENTILES, weights=weights, method="inverted_cdf")
    return {
        "total": float(weights @ after / (weights @ before) - 1),
        "percentiles": dict(zip(map(str, PERCENTILES), percentiles.tolist(), strict=True)),
        "bands": [
            PriceBandDict(band=name, share=share) for name, share in zip(_band_names(), shares.tolist(), strict=True)
        ],
    }


def _band_names() -> list[str]:
    sizes = [f"{low:.0%} to {high:.0%}" for low, high in pairwise(EDGES)] + [f"over {EDGES[-1]:.0%}"]
    return [*(f"Down {size}" for size in reversed(sizes)), f"Within {EDGES[0]:.0%}", *(f"Up {size}" for size in sizes)]
