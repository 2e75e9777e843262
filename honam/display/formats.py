"""How numbers and metrics' names are written. The console's `lib/format.js` writes numbers by the same rules."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal

from honam.schema.distributions import DEVIANCES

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
