"""The sheets that list a model's terms and its inputs."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from honam.export.source import ExportSource
from honam.export.table_rows import LARGEST, accepted_values
from honam.export.workbook.presentation import Presentation
from honam.export.workbook.printed_terms import PrintedTerm
from honam.export.workbook.sheets import BODY, FIGURE, FIGURE_HEADER, HEADER, NOTE, TITLE, Cell, Sheet
from honam.kinds.compact.bands import band_edges
from honam.schema.columns import Column
from honam.schema.precision import number_text


def write_terms(sheet: Sheet, terms: Sequence[PrintedTerm]) -> None:
    size = max((len(term.axes) for term in terms), default=1)
    sheet.set_widths([32, *[28] * size, 9, 12, 12])
    sheet.add_line("Terms", TITLE)
    if not terms:
        sheet.add_line("This model has none.", NOTE)
        return
    sheet.add_line(f"The lowest and highest are of each sheet's first figure, “{terms[0].blocks[0].title}”.", NOTE)
    features = [f"Feature {place}" for place in range(1, size + 1)]
    _add_header(sheet, ["Sheet", *features], ["Cells", "Lowest", "Highest"])
    for term in terms:
        block = term.blocks[0]
        names: list[Cell] = [axis.column.name for axis in term.axes]
        sheet.add_row(
            ([term.sheet_name, *names, *[None] * (size - len(names))], BODY),
            ([block.values.size], {**FIGURE, "num_format": "#,##0"}),
            ([block.values.min(), block.values.max()], {**FIGURE, "num_format": block.number_format}),
        )


def write_inputs(sheet: Sheet, source: ExportSource, presentation: Presentation) -> None:
    function, base_levels = source.function, presentation.base_levels
    sheet.set_widths([32, 16, 28, 16, 12, 40, 22] if base_levels else [32, 16, 28, 16, 12, 40])
    sheet.add_line("Inputs", TITLE)
    sheet.add_line("A feature that is in no term has no effect, unless a formula reads it.", NOTE)
    titles = ["Feature", "Form", "Values", "Special codes", "Terms", "Refused"]
    _add_header(sheet, [*titles, "Base level"] if base_levels else titles)
    schema, reached = function.schema, function.schema.behind(function.used_features)
    for feature, column in enumerate(schema.slot_columns):
        terms = sum(feature in term for term in function.terms)
        edges = band_edges(function, feature) if feature < len(schema.columns) else None
        form = column.type.title if edges is None else "Bands"
        codes = ", ".join(map(number_text, sorted(column.special_codes + column.unseen_codes)))
        values = column.type.describe_values(column)
        is_read = feature in reached
        row: list[Cell] = [
            column.name,
            form if terms else "Only in formulas" if is_read else "Not used",
            values,
            codes or None,
            terms,
        ]
        row.append(_refused(column) if is_read else None)
        if feature in base_levels:
            row.append(base_levels[feature].text)
        sheet.add_row((row, BODY))


def _refused(column: Column) -> str | None:
    """The limits are rounded inwards, and coarsely, since the range could be worked out from them."""
    accepted = accepted_values(column, strict=True)
    refused = [] if accepted.missing else ["a missing value"]
    if column.type.is_text and not column.type.is_date and not accepted.unknown:
        refused.append("any other category")
    refused += [f"the code {number_text(code)}" for code in column.unseen_codes]
    if accepted.low > -LARGEST:
        refused.append(f"an amount below {_rounded(column, accepted.low, ROUND_CEILING)}")
    if accepted.high < LARGEST:
        refused.append(f"an amount above {_rounded(column, accepted.high, ROUND_FLOOR)}")
    return "; ".join(refused).capitalize() or None


def _rounded(column: Column, number: float, rounding: str) -> str:
    """To the place before the first digit of the training range's width, unless training has rounded it."""
    if column.limits:
        return number_text(number)
    low, high = (Decimal(number_text(knot)) for knot in (column.knots[0], column.knots[-1]))
    place = (high - low or high).adjusted() + 1
    return number_text(float(Decimal(number_text(number)).scaleb(-place).to_integral_value(rounding).scaleb(place)))


def _add_header(sheet: Sheet, titles: Sequence[str], figure_titles: Sequence[str] = ()) -> None:
    sheet.row += 1
    sheet.worksheet.repeat_rows(sheet.row)
    sheet.add_row((titles, HEADER), (figure_titles, FIGURE_HEADER))
    sheet.worksheet.freeze_panes(sheet.row, 0)
