"""A term's chart. It is Excel's own, and is drawn from the cells that are printed below it."""

from typing import Any

import numpy as np

from honam.export.workbook.levels import AMOUNT_TYPES, PrintedAxis
from honam.export.workbook.printed_terms import PrintedTerm
from honam.export.workbook.sheets import NAVY, Sheet

CHART_ROWS, CHART_PIXELS = 18, {"width": 620, "height": 340}
SERIES_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # safe for colour blindness
MAX_NAME = 60
PLAIN = {"bold": False, "size": 9}
GRID = {"visible": True, "line": {"color": "#E5E5E5"}}


def add_main_effect_chart(sheet: Sheet, term: PrintedTerm, chart_row: int, first_row: int) -> None:
    """A curve, or else a mark for each level over a bar of its training rows."""
    axis, block = term.axes[0], term.blocks[0]
    count, figure_column = _amount_count(axis) if axis.is_curve else len(axis.levels), len(axis.key_titles)

    def series(column: int, name: str) -> dict[str, Any]:
        return _series(sheet, first_row, count, label_column=1, column=column, name=name)

    figures = series(figure_column, block.title)
    if axis.is_curve:
        chart = sheet.workbook.add_chart({"type": "scatter", "subtype": "straight"})
        chart.add_series(figures | {"line": {"color": NAVY, "width": 2}})
        chart.set_y_axis(_value_axis(block.title))
        chart.set_legend({"none": True})
    else:
        chart, marks = (sheet.workbook.add_chart({"type": kind}) for kind in ("column", "line"))
        bars = series(figure_column + len(term.blocks), term.counts.title)
        chart.add_series(bars | {"fill": {"color": "#D0D7E2"}, "gap": 40})
        marks.add_series(figures | {"y2_axis": True, "line": {"none": True}, "marker": _marker(NAVY, size=8)})
        chart.set_y_axis(_value_axis(term.counts.title) | {"major_gridlines": {"visible": False}})
        marks.set_y2_axis(_value_axis(block.title))
        chart.combine(marks)
        chart.set_legend({"position": "bottom"})
    chart.set_title({"none": True})
    _insert(sheet, chart, axis, chart_row)


def add_interaction_chart(sheet: Sheet, term: PrintedTerm, chart_row: int, first_row: int) -> None:
    """A line for each of the columns with the most training rows. Further features are held where the most rows are."""
    *held_axes, axis, column_axis = term.axes
    counts = term.counts.values.reshape(-1, len(axis.levels), len(column_axis.levels))
    held = int(counts.sum(axis=(1, 2)).argmax())
    totals = counts[held].sum(axis=0)
    shown = int(np.clip(np.count_nonzero(totals), 1, len(SERIES_COLOURS)))
    columns = np.sort(np.argsort(-totals, kind="stable")[:shown]).tolist()
    first_key_column = sum(len(each.key_titles) for each in held_axes)

    if axis.is_curve:
        chart, count = sheet.workbook.add_chart({"type": "scatter", "subtype": "straight"}), _amount_count(axis)
    else:
        chart, count = sheet.workbook.add_chart({"type": "line"}), _amount_count(axis) or len(axis.levels)
    for column, colour in zip(columns, SERIES_COLOURS, strict=False):
        series = _series(
            sheet,
            first_row + held * len(axis.levels),
            count,
            label_column=first_key_column + 1,
            column=first_key_column + len(axis.key_titles) + column,
            name=column_axis.levels[column].text,
        )
        series["line"] = {"color": colour, "width": 1.5} if axis.column.is_continuous else {"none": True}
        if not axis.is_curve:
            series["marker"] = _marker(colour, size=6)
        chart.add_series(series)

    held_levels = np.unravel_index(held, [len(each.levels) for each in held_axes] or [1])
    where = [f"{each.column.name}: {each.levels[at].text}" for each, at in zip(held_axes, held_levels, strict=False)]
    title = ", at ".join(map(_chart_text, [f"By {column_axis.column.name}", *where]))
    chart.set_title({"name": title, "name_font": {"size": 10}})
    chart.set_y_axis(_value_axis(term.blocks[0].title))
    _insert(sheet, chart, axis, chart_row)


def _amount_count(axis: PrintedAxis) -> int:
    """How many of the first levels are knots or bands. The others have no order, so no line joins them."""
    return sum(level.type in AMOUNT_TYPES for level in axis.levels)


def _series(sheet: Sheet, first_row: int, count: int, *, label_column: int, column: int, name: str) -> dict[str, Any]:
    def cells(column: int) -> list[Any]:
        return [sheet.worksheet.name, first_row, column, first_row + count - 1, column]

    return {"name": _chart_text(name), "categories": cells(label_column), "values": cells(column)}


def _marker(colour: str, size: int) -> dict[str, Any]:
    return {"type": "circle", "size": size, "fill": {"color": colour}, "border": {"color": colour}}


def _value_axis(title: str) -> dict[str, Any]:
    return {"name": _chart_text(title), "name_font": PLAIN, "major_gridlines": GRID, "label_position": "next_to"}


def _insert(sheet: Sheet, chart: Any, axis: PrintedAxis, chart_row: int) -> None:
    x_axis: dict[str, Any] = {"name": _chart_text(axis.column.name), "name_font": PLAIN, "label_position": "low"}
    if axis.is_curve and len(knots := axis.column.knots) > 1:
        x_axis |= {"min": knots[0], "max": knots[-1], "crossing": "min"}
    chart.set_x_axis(x_axis)
    chart.set_size(CHART_PIXELS)
    chart.set_chartarea({"border": {"color": "#D9D9D9"}})
    sheet.worksheet.insert_chart(chart_row, 0, chart)


def _chart_text(text: str) -> str:
    """XlsxWriter takes a name such as `a!B2` for a reference to a cell. An invisible word joiner prevents that."""
    text = text if len(text) <= MAX_NAME else text[: MAX_NAME - 1] + "…"
    return text.replace("!", "!\u2060")
