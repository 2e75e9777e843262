"""Which of a feature's table rows the service reads for a value. Every format follows these rules."""

from honam.schema.columns import Column


def row_for_missing(column: Column) -> int:
    """Its own row, or the average's if training had no missing value."""
    return column.missing_row if column.has_gaps else _average_row(column)


def code_rows(column: Column) -> dict[float, int]:
    """The row of each special code. One that training never saw has the average's."""
    rows = {code: row for row, code in enumerate(column.special_codes, column.levels)}
    return rows | dict.fromkeys(column.unseen_codes, _average_row(column))


def code_rows_with_aliases(column: Column) -> dict[float, int]:
    """As `code_rows`, and then each code as single precision rounds it."""
    rows = code_rows(column)
    return rows | {alias: rows[code] for alias, code in column.code_aliases}


def category_rows(column: Column) -> dict[str, int]:
    """The row of each category that the column names. Any other has `column.unknown_row`."""
    rows = {text: row for row, text in enumerate(column.categories)}
    return rows | dict.fromkeys(column.pooled, len(column.categories))


def _average_row(column: Column) -> int:
    return column.size - 1
