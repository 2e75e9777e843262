"""Percent and currency signs beside a number."""

import re

# Percent, per mille, and the currency signs, of which U+20A0 to U+20C0 is Unicode's own block.
SIGN = "[%\u2030$\u00a2-\u00a5\u058f\u060b\u09f3\u0e3f\u17db\u20a0-\u20c0\ufdfc\uff04\uff05\uffe0\uffe1\uffe5\uffe6]"
SPACE = "[ \u00a0\u202f]?"
MINUS = "\u2212"

# What may surround the digits, as patterns that both `re` and Arrow accept. Every part is optional.
BEFORE_NUMBER = f"[-+{MINUS}(]?(?:{SIGN}{SPACE}[-+{MINUS}(]?)?"
AFTER_NUMBER = f"[)]?(?:{SPACE}{SIGN})?[)]?"

# How a spreadsheet's accounting format writes zero. Beside a percent sign, a dash may as well mean missing.
_CURRENCY = f"(?![%\u2030]){SIGN}"
ACCOUNTING_ZERO = re.compile(rf"{_CURRENCY}\s*-|-\s*{_CURRENCY}")

_SIGN_AND_SPACES = re.compile(f"{SPACE}({SIGN}){SPACE}")


def split_unit(text: str) -> tuple[str, str | None]:
    """The text without its unit sign, and that sign. With no single sign at either end, the text and None.

    Examples:
        >>> split_unit("-$5.20"), split_unit("7 %"), split_unit("($3)"), split_unit("12")
        (('-5.20', '$'), ('7', '%'), ('-3', '$'), ('12', None))
    """
    parts = _SIGN_AND_SPACES.split(text, maxsplit=2)
    if len(parts) != 3:
        return text, None
    before, sign, after = parts
    if ACCOUNTING_ZERO.fullmatch(text):
        return "0", sign
    if before.strip(f"-+{MINUS}(") and after.strip(")"):
        return text, None
    number = (before + after).replace(MINUS, "-")
    if number.startswith("(") and number.endswith(")"):  # how accounts write a negative amount
        number = f"-{number[1:-1]}"
    return number, sign
