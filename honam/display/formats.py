"""How numbers and metrics' names are written. The console's `lib/format.js` writes numbers by the same rules."""

import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal

from honam.schema.distributions import DEVIANCES
from honam.schema.links import LARGEST_LOG

ROUNDING = 1e-9  # a figure below this is what arithmetic left of a zero
SHARE_SIGNS = "%‰％"  # noqa: RUF001
METRIC_NAMES = {
    "concordance": "Concordance",
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "r2": "R²",
    "r_absolute": "R-absolute",
    "rmse": "RMSE",
    "accuracy": "Accuracy",
    "log_loss": "Log loss",
    "brier": "Brier score",
    **{name: name.replace("_", " ").capitalize() for name in reversed(DEVIANCES)},
    "gini": "Gini",
    "ks": "KS",
    "lift": "Lift",
    "mean_error": "Predicted less observed",
    "actual_to_expected": "Actual over expected",
}
METRIC_MEANINGS = {
    "concordance": "How often, of two cases, the one whose event came first had the higher risk; "
    "higher is better, and 0.5 is a guess.",
    "auroc": "How often a case with the outcome is given a higher chance of it than a case without; "
    "higher is better, and 0.5 is a guess.",
    "auprc": "The share of flagged cases that have the outcome, averaged over thresholds; "
    "higher is better, and a guess gets the share of all cases that have it.",
    "r2": "The share of the squared error saved against always predicting the mean; higher is better, up to 1.",
    "r_absolute": "The share of the absolute error saved against always predicting the mean; "
    "higher is better, up to 1.",
    "rmse": "The typical size of an error in the outcome's units, with large ones counting more; lower is better.",
    "accuracy": "The share of cases whose predicted class was the true one; higher is better.",
    "log_loss": "A penalty that grows as the chance given to what really happened falls; lower is better.",
    "brier": "The mean squared gap between the predicted chances and what happened; lower is better.",
    **{
        name: f"How far the predictions are from the outcomes, by the {name.split('_')[0].capitalize()} loss, "
        "which allows larger errors in larger amounts; lower is better."
        for name in DEVIANCES
    },
    "gini": "How well the predictions put cases in the order of their outcomes; higher is better, and 0 is a guess.",
    "ks": "The widest gap, at any threshold, between the shares flagged of cases with the outcome and without; "
    "higher is better, up to 1.",
    "lift": "The mean outcome in the tenth with the highest predictions, over the mean in all; "
    "higher is better, and 1 is a guess.",
    "mean_error": "The mean prediction less the mean outcome, or among several classes the top chance less the share "
    "right; nearer 0 is better, and above 0 the model predicts too much.",
    "actual_to_expected": "The total outcome over the total predicted, or among several classes the share right over "
    "the top chance; nearer 1 is better, and above 1 the model predicts too little.",
}


def metric_names(metrics: Mapping[str, object]) -> dict[str, str]:
    """The titles of the standard metrics that have a value, the most telling first."""
    return {key: name for key, name in METRIC_NAMES.items() if isinstance(metrics.get(key), int | float)}


def number(value: float) -> str:
    """A measured figure: three decimals, fewer from 10, and never under two significant digits."""
    size = abs(value)
    if ROUNDING < size < 0.01:
        return f"{value:#.2g}"
    decimals = sum(size < limit for limit in (10, 100, 1000))
    return f"{value:z,.{decimals}f}"


def signed(value: float) -> str:
    return ("+" if value > ROUNDING else "") + number(value)


def effect(value: float, multiplies: bool) -> str:
    """A term's contribution, and if that is a logarithm its multiplier too: `+0.405 (×1.50)`."""
    if not multiplies:
        return typeset(signed(value))
    factor = math.exp(min(value, LARGEST_LOG))
    multiplier = f"{factor:,.2f}" if 0.1 <= factor < 1e6 else f"{factor:#.2g}"
    return typeset(f"{signed(value)} (×{multiplier})")


def percent(share: float, decimals: int = 1) -> str:
    return f"{share:z.{decimals}%}"


def exact(value: float) -> str:
    """With all its digits, for a figure that somebody set."""
    return f"{value:,.15g}"


def significant(value: float, digits: int) -> str:
    """A value from the data. Its whole part is in full, so that a year or a price stays as it is."""
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value:.{digits}g}"


def amount(value: float, unit: str | None = None) -> str:
    """A value as a person writes it: never with an exponent, and to six significant digits or else two decimals."""
    digits = Decimal(str(value))
    text = f"{digits:z,.{max(2, 5 - digits.adjusted())}f}".rstrip("0").removesuffix(".")
    lacks_a_cent = unit and unit not in SHARE_SIGNS and text[-2:-1] == "."
    return with_unit(text + "0" if lacks_a_cent else text, unit)


def with_unit(figure: str, unit: str | None) -> str:
    """A percent sign follows the figure, and a currency's sign comes before its digits."""
    if not unit or unit in SHARE_SIGNS:
        return figure + (unit or "")
    return f"-{unit}{figure[1:]}" if figure.startswith("-") else unit + figure


def with_interval(value: float | None, interval: Sequence[float] | None, write: Callable[[float], str] = number) -> str:
    if value is None:
        return ""
    return f"{write(value)} ({write(interval[0])} to {write(interval[1])})" if interval else write(value)


def typeset(text: str) -> str:
    """With a true minus sign, for a page or a chart. A terminal keeps the hyphen, which programs can read."""
    return text.replace("-", "−")
