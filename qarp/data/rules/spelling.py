"""How tables spell gaps, truth and text."""

import re
import unicodedata

SPREADSHEET_ERRORS = (
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!", "Err:502"),
    *("#WERT!", "#BEZUG!", "#ZAHL!", "#NV", "#VALEUR!", "#NOMBRE!", "#NOM?", "#¡DIV/0!", "#¡VALOR!", "#N/D"),
    *("#" * width for width in range(4, 13)),
)
BLANKS = ("", "?", "<null>", *SPREADSHEET_ERRORS)
GAP_WORDS = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", r"\N")
GAPS = frozenset(BLANKS + GAP_WORDS)
# Among words, these are categories like any other.
GAPS_AMONG_NUMBERS = GAPS | {
    "None",
    "none",
    "na",
    "N/a",
    "n.a.",
    "NAN",
    "NaT",
    "-",
    "--",
    ".",
    "\u2013",
    "\u2014",
}

TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "faux", "falso"), False),
}

_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def folded(text: str) -> str:
    """The text without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def truth(text: str) -> bool | None:
    return TRUTHS.get(folded(text).removesuffix(".0"))


def as_text(cell: object) -> str:
    """A typed cell as text that reads back as the same value, whatever decimal mark is expected."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():  # workbooks, and pandas beside a gap, hold 1 as 1.0
        return str(int(cell))
    text = "" if cell is None else cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    return f"{text}0" if text[-4:-3] == "." and _LIKE_THOUSANDS.fullmatch(text) else text
