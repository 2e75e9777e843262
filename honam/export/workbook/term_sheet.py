"""One term's sheet: its chart, its table with the training rows, and the categories that its groups stand for."""

from itertools import product

from honam.export.workbook.charts import CHART_ROWS, add_interaction_chart, add_main_effect_chart
from honam.export.workbook.levels import PrintedAxis
from honam.export.workbook.presentation import Block
from honam.export.workbook.printed_terms import PrintedTerm
from honam.export.workbook.sheets import BODY, FIGURE, FIGURE_HEADER, HEADER, KEY, NOTE, TITLE, Cell, Sheet, Style
from honam.schema.columns import MIN_DISCLOSED_PEOPLE

KEY_WIDTHS, FIGURE_WIDTH = (11, 26, 11), 14
PORTRAIT_COLUMNS = 9
BELOW_NEUTRAL, ABOVE_NEUTRAL = "#F4B183", "#9DC3E6"


def write_term(sheet: Sheet, term: PrintedTerm) -> None:
    sheet.add_line(term.title, TITLE)
    if term.base_levels:
        bases = (f"{axis.column.name} at {base}" for axis, base in zip(term.axes, term.base_levels, strict=True))
        sheet.add_line(f"Relative to {' and '.join(bases)}.", NOTE)
    if curves := [axis.column.name for axis in term.axes if axis.is_curve]:
        sheet.add_line(f"Interpolate between the listed values of {' and '.join(curves)}, as the summary says.", NOTE)
    chart_row = sheet.row + 1
    sheet.row = chart_row + CHART_ROWS
    if len(term.axes) == 1:
        add_main_effect_chart(sheet, term, chart_row, first_row=_write_list(sheet, term))
    else:
        add_interaction_chart(sheet, term, chart_row, first_row=_write_grids(sheet, term))
    _write_groups(sheet, term)


def _write_list(sheet: Sheet, term: PrintedTerm) -> int:
    """A row for each level, and a column for each figure. Returns the first level's row."""
    axis, blocks = term.axes[0], [*term.blocks, term.counts]
    _set_page(sheet, [axis], len(blocks))
    sheet.worksheet.repeat_rows(sheet.row)
    sheet.add_row((axis.key_titles, HEADER), ([block.title for block in blocks], FIGURE_HEADER))
    first_row = sheet.row
    for index, level in enumerate(axis.levels):
        figures = [_figures(term, block, [block.values[index]]) for block in blocks]
        sheet.add_row((axis.key(level), KEY), *figures)
    return first_row


def _write_grids(sheet: Sheet, term: PrintedTerm) -> int:
    """A two-way table for each figure, one below another. Returns the first one's first row of figures."""
    *row_axes, column_axis = term.axes
    key_columns = _set_page(sheet, row_axes, len(column_axis.levels))
    first_row = _write_grid(sheet, term, term.blocks[0])
    sheet.worksheet.repeat_rows(first_row - len(column_axis.key_titles) - 1, first_row - 1)
    colours = {"min_color": BELOW_NEUTRAL, "mid_color": "#FFFFFF", "max_color": ABOVE_NEUTRAL}
    sheet.worksheet.conditional_format(
        *(first_row, key_columns, sheet.row - 1, key_columns + len(column_axis.levels) - 1),
        {"type": "3_color_scale", "mid_type": "num", "mid_value": term.neutral, **colours},
    )
    for block in (*term.blocks[1:], term.counts):
        _write_grid(sheet, term, block)
    return first_row


def _write_grid(sheet: Sheet, term: PrintedTerm, block: Block) -> int:
    *row_axes, column_axis = term.axes
    titles = [title for axis in row_axes for title in axis.key_titles]
    sheet.add_section(block.title)
    column_keys = zip(*map(column_axis.key, column_axis.levels), strict=True)
    for title, cells in zip(column_axis.key_titles, column_keys, strict=True):
        margin: list[Cell] = [None] * (len(titles) - 1)
        sheet.add_row((margin, {}), ([title], FIGURE_HEADER), (cells, {**KEY, "align": "right"}))
    sheet.add_row((titles, HEADER))

    first_row = sheet.row
    row_keys = product(*([axis.key(level) for level in axis.levels] for axis in row_axes))
    for keys, figures in zip(row_keys, block.values.reshape(-1, len(column_axis.levels)).tolist(), strict=True):
        sheet.add_row(*((key, KEY) for key in keys), _figures(term, block, figures))
    return first_row


def _figures(term: PrintedTerm, block: Block, figures: list[float]) -> tuple[list[Cell], Style]:
    """A workbook gets passed around, so it does not say that one person, or a few, had some values."""
    cells: list[Cell] = [
        f"under {MIN_DISCLOSED_PEOPLE}" if block is term.counts and 0 < figure < MIN_DISCLOSED_PEOPLE else figure
        for figure in figures
    ]
    return cells, {**FIGURE, "num_format": block.number_format}


def _set_page(sheet: Sheet, row_axes: list[PrintedAxis], figure_columns: int) -> int:
    """Returns the number of columns before the figures."""
    widths = [width for axis in row_axes for width in KEY_WIDTHS[: len(axis.key_titles)]]
    sheet.set_widths([*widths, *[FIGURE_WIDTH] * figure_columns])
    if len(widths) + figure_columns > PORTRAIT_COLUMNS:
        sheet.worksheet.set_landscape()
    return len(widths)


def _write_groups(sheet: Sheet, term: PrintedTerm) -> None:
    rows = [
        [axis.column.name, level.label, member]
        for axis in term.axes
        for level in axis.levels
        for member in level.members
    ]
    if rows:
        sheet.add_section("Groups")
        sheet.add_row((["Feature", "Group", "Category"], HEADER))
    for row in rows:
        sheet.add_row((row, BODY))
