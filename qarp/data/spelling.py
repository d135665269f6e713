"""How files spell gaps and numbers. The patterns suit both Python's `re` and Arrow's."""

import re
from collections.abc import Iterable

BLANKS = ("", "?", "<null>")
GAP_WORDS = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", r"\N")
GAPS = BLANKS + GAP_WORDS
# Among words, these are categories like any other.
GAPS_AMONG_NUMBERS = (*GAPS, "None", "none", "na", "NAN", "-", "--", ".", "\u2013", "\u2014")

MINUS = "\u2212"
ORNAMENTS = "$€£¥%'\u2019 \u00a0\u202f"


def _number(decimal: str, thousands: str) -> str:
    sign, currency, space = f"[-+{MINUS}]?", "[$€£¥]", "[ \u00a0\u202f]"
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:[{thousands}'{chr(0x2019)}]|{space})[0-9]{{3}})+"
    digits = rf"(?:(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    return (
        rf"^{sign}(?:(?:{currency}{space}?{sign})?{digits}(?:{space}?(?:%|{currency}))?|(?i:inf|infinity))$"
    )


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_WITH_POINT, _WITH_COMMA = re.compile(NUMBER["."]), re.compile(NUMBER[","])


def is_number(cell: str) -> bool:
    return bool(_WITH_POINT.match(cell) or _WITH_COMMA.match(cell))


def is_word(cell: str) -> bool:
    return cell not in GAPS_AMONG_NUMBERS and not is_number(cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that more of the cells need in order to be numbers. `1,234` and `1.234` suit both."""
    lead = sum(bool(_WITH_POINT.match(cell)) - bool(_WITH_COMMA.match(cell)) for cell in cells)
    return None if lead == 0 else "." if lead > 0 else ","
