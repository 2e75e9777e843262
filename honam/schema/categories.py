"""Describes a categorical column without naming its rare values, which may be people's names."""

from collections.abc import Collection

from honam.schema.columns import Column
from honam.schema.dates import parse_iso_date
from honam.schema.values import loose_key


def categorical_column(name: str, texts: Collection[str], common: Collection[str], *, has_gaps: bool) -> Column:
    """The `common` ones among a column's distinct `texts` are its categories, and the rest are only counted.

    A rare spelling of a common category, such as FLAT beside Flat, is a category too. It discloses nothing more, and
    unnamed it would be read as the common one, or be refused where two fit.
    """
    has_dates = any(map(parse_iso_date, common))
    common_keys = {loose_key(text, has_dates) for text in common}
    categories = sorted(text for text in texts if loose_key(text, has_dates) in common_keys)
    return Column(
        name,
        "categorical",
        categories=tuple(categories),
        pooled_count=len(texts) - len(categories),
        has_gaps=has_gaps,
        has_dates=has_dates,
    )
