"""A compact model as an Excel workbook: a summary, lists of the terms and inputs, and a sheet for each term."""

from io import BytesIO

from honam.export.options import ExportOptions
from honam.export.source import ExportSource
from honam.export.workbook.contents import write_inputs, write_terms
from honam.export.workbook.presentation import choose_presentation
from honam.export.workbook.printed_terms import printed_terms
from honam.export.workbook.sheets import Book
from honam.export.workbook.summary import write_summary
from honam.export.workbook.term_sheet import write_term


def write(source: ExportSource, options: ExportOptions) -> bytes:
    """The contents of an `.xlsx` file.

    Raises:
        InputError: Points were asked for, and the model is not binary.
        LimitError: A table or a text is too large for a sheet.
    """
    presentation = choose_presentation(source, options.points)
    terms = printed_terms(source, presentation)
    file, stamp = BytesIO(), source.stamp
    book = Book(file, footer=f"{stamp['model']} · SHA-256 {stamp['model_sha256']}")
    write_summary(book.add_sheet("Summary"), source, presentation)
    write_terms(book.add_sheet("Terms"), terms)
    write_inputs(book.add_sheet("Inputs"), source, presentation)
    for term in terms:
        write_term(book.add_sheet(term.sheet_name), term)
    book.close()
    return file.getvalue()
