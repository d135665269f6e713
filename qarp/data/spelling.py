"""How files spell gaps and numbers. The patterns suit both Python's `re` and Arrow's."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

BLANKS = ("", "?", "<null>")
GAP_WORDS = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", r"\N")
GAPS = BLANKS + GAP_WORDS
# Among words, these are categories like any other.
GAPS_AMONG_NUMBERS = (*GAPS, "None", "none", "na", "NAN", "-", "--", ".", "\u2013", "\u2014")

TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "faux", "falso"), False),
}

MIXED = "mixed"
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


def plain_number(decimal: str) -> str:
    """The pattern of what Arrow parses unaided."""
    return rf"^-?[0-9]*[{decimal}]?[0-9]+(?:[eE][-+]?[0-9]+)?$"


def is_number(cell: str) -> bool:
    return bool(_WITH_POINT.match(cell) or _WITH_COMMA.match(cell))


def is_word(cell: str) -> bool:
    return cell not in GAPS_AMONG_NUMBERS and not is_number(cell)


def folded(text: str) -> str:
    """The text without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the cells need in order to be numbers, or MIXED. `1,234` and `1.234` suit both."""
    votes = Counter(bool(_WITH_POINT.match(cell)) - bool(_WITH_COMMA.match(cell)) for cell in cells)
    points, commas = votes[1], votes[-1]
    if min(points, commas) > max(points, commas) / 10:
        return MIXED
    return None if points == commas else "." if points > commas else ","
