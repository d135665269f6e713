"""Users' text, made safe to show and fitted to a width."""

import unicodedata
from itertools import accumulate

# Controls, surrogates, unassigned code points, line breaks, and invisible marks that can reorder a line.
_UNSAFE = {"Cc", "Cs", "Cn", "Zl", "Zp", "Cf"}
# Persian, Indic scripts and emoji are spelled with these.
_JOINERS = "\u200c\u200d"


def visible(text: str) -> str:
    """`text` on one line, with characters that aren't writing spelled out as escapes."""
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in _UNSAFE and c not in _JOINERS else c for c in text
    )


def shortened(value: object, most: int = 80) -> str:
    """At most `most` letters wide. The middle goes, since similar names tend to differ at one end."""
    text = visible(str(value))
    if _fitting(text[: most + 1], most) == len(text):
        return text
    start, end = _fitting(text[:most], most // 2), _fitting(text[-most:][::-1], (most - 1) // 2)
    return f"{text[:start]}…{text[len(text) - end :]}"


def width_of(text: str) -> int:
    """How many letters wide `text` is in a terminal."""
    return sum(_letters(c) for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))


def _letters(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _fitting(text: str, width: int) -> int:
    return sum(used <= width for used in accumulate(map(_letters, text)))
