"""What each column is for: the target, a feature, or neither."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from qarp.data.columns import Cells
from qarp.data.inference import Understood, Wish, look_like_dates
from qarp.data.readers.sheet import Sheet, name_at
from qarp.data.rules.spelling import folded
from qarp.data.sampling import strata_of
from qarp.support.errors import InputError, unknown

TARGET_NAMES = ("target", "label", "class", "labels", "classes", "outcome", "species", "diagnosis", "y")

_ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|uuid|guid)|id[ _.-].*|index|idx|row|no\.?|nr\.?|#|key|serial|unnamed: \d+"
    r"|(?:row|sample|case|record|serial|patient|customer|user|subject|account|order|s|sl|sr)"
    r"[ _.-]*(?:code[ _])?(?:id|number|num|no\.?|nr\.?|#))|.*[a-z]I[dD]"
)
# What people call a column that numbers the rows. Under any other name, 1, 2, 3, ... is a quantity, such as a dose.
_COUNTER_NAME = re.compile(
    r"(?i)(?:.*[ _.-])?(?:[a-z]|#|n[°º]|no|nr|num|numb?er|nummer|n[uú]m[eé]ro|sn|sno|srno|lfd|ix|ind|indice|pk|ref"
    r"|count(?:er)?|seq|sequence|order|pos|position|rank|line|entry|item|obs|observation|instance|example|code|name"
    r"|rec|record|row.*|case|sample|specimen|patient|subject|participant|respondent|person|student|customer|user"
    r"|passenger|employee|member|individual|animal|unit|run|trial|zeile|ligne|fila)s?[.:]?|\.*\d+|.*id"
)
_BARE_NAME = re.compile(r"[a-zA-Z]|\d+")
_REMARK_NAME = re.compile(r"(?i)(?:.*[ _])?(?:comment|note|remark|description)s?")
_DATE_NAME = re.compile(r"(?i)(?:.*[ _])?(?:date|datetime|timestamp)(?:[ _].*)?")
_LEAK_ROWS = 1000


def find_column(names: Sequence[str], wanted: str | int) -> str:
    """The column with this name or, failing that, at this position."""
    text = " ".join(str(wanted).split())
    if isinstance(wanted, str) and text in names:
        return text
    if re.fullmatch(r"-?\d+", text):
        if not -len(names) <= int(text) < len(names):
            raise InputError(f"there is no column {text}; positions run from 0 to {len(names) - 1}")
        return names[int(text)]
    alike = [name for name in names if folded(name) == folded(text)]
    if len(alike) != 1:
        raise unknown("column", wanted, names, most=20)
    return alike[0]


def find_columns(names: Sequence[str], items: Sequence[str | int]) -> list[str]:
    """Like `find_column`, for items that may be lists with commas. The longest run that is a name wins."""
    found = []
    for item in [items] if isinstance(items, str | int) else items:
        parts = item.split(",") if isinstance(item, str) else []
        if not isinstance(item, str):
            found.append(find_column(names, item))
        while parts:
            runs = range(min(len(parts), 20), 1, -1)
            length = next((n for n in runs if ",".join(parts[:n]).strip() in names), 1)
            if part := ",".join(parts[:length]).strip():
                found.append(find_column(names, part))
            parts = parts[length:]
    return found


def wishes_for(
    names: Sequence[str], keep: Sequence[str | int], categorical: Sequence[str | int]
) -> dict[str, Wish]:
    kept: dict[str, Wish] = dict.fromkeys(find_columns(names, keep), "keep")
    return kept | dict.fromkeys(find_columns(names, categorical), "categorical")


def choose_target(sheet: Sheet, target: str | int | None, dropped: Sequence[str]) -> tuple[str, str | None]:
    """The target column and, where it had to be guessed, why that one."""
    if len(sheet.names) == 1:
        raise InputError("there is only one column; a table needs features and a target")
    if target is None:
        return _guess_target(sheet, dropped)
    if (name := find_column(sheet.names, target)) in dropped:
        raise InputError(f"column {name!r} is the target, so it can't be dropped or set aside")
    return name, None


def _guess_target(sheet: Sheet, dropped: Sequence[str]) -> tuple[str, str]:
    names = [name for name in sheet.names[: len(sheet.names) - sheet.padding] if name not in dropped]
    if not names:
        raise InputError("every column is dropped")
    if sheet.target and sheet.target in names:
        return sheet.target, "the file declares it"
    by_name = {name.casefold(): name for name in names}
    if "x" in by_name:
        by_name.pop("y", None)  # a coordinate
    for obvious in TARGET_NAMES:
        if obvious in by_name:
            return by_name[obvious], "of its name"
    return names[-1], "it is the last column"


def non_features(understood: dict[str, Understood], sheet: Sheet) -> dict[str, str]:
    """The columns that can't help to classify new rows, each with the reason."""
    reasons = {}
    unnamed = {name for position, name in enumerate(sheet.names) if name == name_at(position)}
    columns = {name: each.cells for name, each in understood.items()}
    for name, column in columns.items():
        if isinstance(column, pd.Categorical):
            reason = _text_reason(name, column)
        elif understood[name].column.kind == "date":
            reason = "date"
        else:
            reason = _number_reason(name, column, name == sheet.names[0], name in unnamed)
        if reason:
            reasons[name] = reason
    if not sheet.has_header:
        serials = [name for name, column in columns.items() if _is_serial(column, name == sheet.names[0])]
        if len(serials) == 1 and sum(map(_is_long, columns.values())) == 1:
            reasons.setdefault(serials[0], "ID")
    if len(reasons) == len(columns):  # a lone column that counts up is the data, not its numbering
        return {name: reason for name, reason in reasons.items() if reason != "row number"}
    return reasons


def possible_amplitudes(columns: dict[str, Understood], reasons: dict[str, str], sheet: Sheet) -> list[str]:
    """Those of `non_features` that only their values speak against, and that a row of amplitudes may need.

    One that counts up, or looks like a serial number, is an amplitude only if it completes a state of 2^n.
    """
    numeric = [name for name in reasons if columns[name].column.kind == "number"]
    unnamed = sheet.names[:2] == (name_at(0), name_at(1))
    constant = [name for name in numeric if reasons[name] == "constant"]
    serial = [
        name
        for name in numeric
        if reasons[name] in ("row number", "ID") and (unnamed or _BARE_NAME.fullmatch(name))
    ]
    width = len(columns) - len(reasons) + len(constant) + len(serial)
    return constant + serial if width.bit_count() == 1 else constant


def _text_reason(name: str, column: pd.Categorical) -> str | None:
    distinct, present = len(column.categories), int((column.codes >= 0).sum())
    if distinct == 0:
        return "empty"
    if distinct == 1 and present == len(column):
        return "constant"
    values = column.categories[:100].tolist()
    if look_like_dates(values):
        return "date"
    words = np.mean([len(value.split()) for value in values])
    varied = (distinct > 20 and distinct > present / 2) or distinct == len(column) > 5
    if (words >= 3 and (varied or _REMARK_NAME.fullmatch(name))) or (words >= 6 and distinct > 10):
        return "free text"
    return "ID" if varied or _is_named_id(name, distinct, present) else None


def _has_fractions(column: np.ndarray) -> bool:
    return bool((column > np.floor(column)).any())


def _number_reason(name: str, column: np.ndarray, first: bool, unnamed: bool) -> str | None:
    rows, start = len(column), column[:64]
    if np.isnan(start).all() and np.isnan(column).all():
        return "empty"
    if (start == start[0]).all() and (column == start[0]).all():
        return "constant"
    if _DATE_NAME.fullmatch(name) and np.nanmin(column) > 10_000:
        return "date"  # a spreadsheet's day count, 20240131 or Unix time
    if _has_fractions(start):
        return None
    named = _ID_NAME.fullmatch(name)
    if (named or (rows >= 10 and (unnamed or _COUNTER_NAME.fullmatch(name)))) and numbers_the_rows(column):
        return "row number"
    if first and unnamed and rows >= 20 and _counts_up(np.sort(column)):
        return "row number"
    if named and not _has_fractions(column) and _is_named_id(name, len(pd.unique(column)), rows):
        return "ID"
    return None


def numbers_the_rows(column: Cells) -> bool:
    return (
        isinstance(column, np.ndarray)
        and column[0] in (0, 1)
        and _counts_up(column[:64])
        and _counts_up(column)
    )


def _counts_up(values: np.ndarray) -> bool:
    return bool((np.diff(values) == 1).all())


def _is_named_id(name: str, distinct: int, rows: int) -> bool:
    """A `store_id` with a few values is a category, so the name alone isn't enough."""
    return bool(_ID_NAME.fullmatch(name)) and (distinct == rows or distinct > max(20, rows / 5))


def _is_long(column: Cells) -> bool:
    return isinstance(column, np.ndarray) and bool(np.median(column[:1000]) >= 100_000)


def _is_serial(column: Cells, first: bool) -> bool:
    """Long whole numbers that hardly repeat, and that either lead the row or crowd together."""
    if not _is_long(column):
        return False
    values = np.asarray(column[:1000])
    low, middle, high = np.percentile(values, [25, 50, 75])
    distinct = len(np.unique(values)) >= 0.9 * len(values)
    return distinct and not (values % 1).any() and bool(first or high - low < middle / 20)


def giveaways(columns: dict[str, Cells], y: np.ndarray) -> list[str]:
    """The columns that all but fix the target: sorted by one, the rows fall into runs of a class or a range."""
    classes = strata_of(y)
    rows = np.random.default_rng(0).choice(len(classes), min(len(classes), _LEAK_ROWS), replace=False)
    labels = classes[rows]
    counts = np.bincount(labels)
    by_chance = len(rows) - (counts**2).sum() / len(rows)
    found = []
    for name, column in columns.items():
        if isinstance(column, pd.Categorical):
            values, runs = column.codes[rows], len(column.categories)
        else:
            values, runs = column[rows], int(np.count_nonzero(counts))
        changes = np.count_nonzero(np.diff(labels[np.argsort(values)]))
        if by_chance >= 4 * runs and changes < runs + 0.04 * by_chance:
            found.append(name)
    return found
