"""One cell of a file with commas, spelt as `csv_text` spells a column of them. It needs neither pandas nor Arrow."""

import re

import msgspec

from honam.schema.values import NUMBER

FORMULA_START = r"^ *[=+\-@\t\r]"

_starts_formula, _needs_quotes = re.compile(FORMULA_START).match, re.compile('["\r\n,]').search


def csv_cell(text: str) -> bytes:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    if text.isalnum():  # as most ids are
        return text.encode()
    if _starts_formula(text) and not NUMBER.fullmatch(text):
        text = f"'{text}"
    if _needs_quotes(text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode()


def json_cell(raw: msgspec.Raw) -> bytes:
    text = bytes(raw)
    if text.startswith((b'{"', b'[{"')):  # so it is no formula, and needs quotes
        return b'"%b"' % text.replace(b'"', b'""')
    return csv_cell(text.decode())
