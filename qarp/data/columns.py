"""A column's cells as numbers, categories or labels. Text is judged once per distinct value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qarp.data import spelling
from qarp.support import limits
from qarp.support.errors import InputError

Column: TypeAlias = np.ndarray | pd.Categorical

_FEW_NUMBERS = 10
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_PLAIN_NUMBER = re.compile(r"-?(?:(?:0|[1-9][0-9]{0,14})(?:[.,][0-9]+)?(?:[eE][-+][0-9]+)?|(?i:inf))")


@dataclass(frozen=True)
class Text:
    """A column as its distinct trimmed values, and each row's position among them."""

    values: pa.Array
    codes: np.ndarray

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Text":
        encoded = cells.dictionary_encode().combine_chunks()
        spelled = pa.concat_arrays([_as_strings(encoded.dictionary), pa.array([""], pa.large_string())])
        trimmed = pc.utf8_trim_whitespace(spelled.fill_null("")).dictionary_encode()
        rows = encoded.indices.cast(pa.int64()).fill_null(len(spelled) - 1).to_numpy()
        return cls(trimmed.dictionary, trimmed.indices.to_numpy()[rows])

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    def among(self, spellings: tuple[str, ...]) -> np.ndarray:
        return _mask(pc.is_in(self.values, pa.array(spellings, pa.large_string())))

    def categories(self, gaps: tuple[str, ...] = spelling.GAPS) -> pd.Categorical:
        kept = ~self.among(gaps) & (self.counts > 0)
        codes = np.where(kept, np.cumsum(kept) - 1, -1)[self.codes]
        return pd.Categorical.from_codes(codes, pd.Index(self.values.filter(kept).to_pandas()))

    def numbers(self, name: str, decimal: str | None, expected: bool) -> np.ndarray:
        """Each distinct value as a number, or NaN. `decimal` settles what the column itself doesn't."""
        plain = _mask(pc.match_substring_regex(self.values, spelling.plain_number(".")))
        others = pc.match_substring_regex(self.values.filter(~plain), r"\pN|(?i:inf)")
        if decimal in (".", None) and not pc.any(others).as_py():  # the usual case, and much the quicker
            return _spread(self.values.filter(plain), plain)
        values, fits = self.values, _fits(self.values)
        if (~(fits["."] | fits[","] | self.among(spelling.GAPS_AMONG_NUMBERS))).any():
            values = _undressed(values, expected)
            fits = _fits(values)
        lead = int(fits["."].sum()) - int(fits[","].sum())
        mark = decimal if lead == 0 else "." if lead > 0 else ","
        if mark not in (".", ","):
            doubtful = _mask(pc.match_substring_regex(values, "[.,]" if mark == spelling.MIXED else ","))
            if len(unclear := values.filter(fits["."] & doubtful)):
                raise InputError(
                    f"in column {name!r}, the mark in {unclear[0].as_py()!r} could be for decimals or for "
                    "thousands; save the file with decimal points and no thousands separators"
                )
            mark = "."
        thousands = "." if mark == "," else ","
        bare = pc.replace_substring_regex(values.filter(fits[mark]), f"[{thousands}{spelling.ORNAMENTS}]", "")
        bare = pc.replace_substring(pc.replace_substring(bare, ",", "."), spelling.MINUS, "-")
        return _spread(pc.utf8_ltrim(bare, "+"), fits[mark])


def _spread(plain: pa.Array, places: np.ndarray) -> np.ndarray:
    numbers = np.full(len(places), np.nan)
    numbers[places] = plain.cast(pa.float64()).to_numpy()
    return numbers


def _fits(values: pa.Array) -> dict[str, np.ndarray]:
    """For each decimal mark, the values that it makes numbers of."""
    return {mark: _mask(pc.match_substring_regex(values, spelling.NUMBER[mark])) for mark in ".,"}


def _undressed(values: pa.Array, expected: bool) -> pa.Array:
    """Full-width digits, accountants' negatives and a unit shared by all, rewritten as plain numbers."""
    if not expected and len(values) <= _FEW_NUMBERS:
        return values  # categories such as "(1)" or "5more"
    values = pc.utf8_normalize(values, "NFKD")
    values = pc.replace_substring_regex(values, r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$", r"-\1\2")
    measured = pc.extract_regex(
        values, r"^[-+]?[0-9][0-9.,]* ?(?P<unit>[\pL°][\pL°/]{0,5}[23]?)$"
    ).drop_null()
    units = measured.field("unit").unique()
    if len(units) == 1 and 2 * len(measured) + 2 >= len(values):
        values = pc.replace_substring_regex(values, f"([0-9]) ?{units[0].as_py()}$", r"\1")
    return values


def _mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def _as_strings(values: pa.Array) -> pa.Array:
    if pa.types.is_boolean(values.type):
        values = pc.if_else(values, "True", "False")
    return values.cast(pa.large_string())


def holds_numbers(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)


def read_feature(
    name: str, cells: pa.ChunkedArray, decimal: str | None, numeric: bool | None = None
) -> tuple[Column, str | None]:
    """The column, and a note on anything odd in it. `numeric` forces it to be so, or not."""
    if holds_numbers(cells) and numeric is not False:
        return cells.cast(pa.float64(), safe=False).to_numpy(), None
    text = Text.of(cells)
    if numeric is False:
        return text.categories(), None
    counts, numbers = text.counts, text.numbers(name, decimal, expected=bool(numeric))
    parsed = ~np.isnan(numbers)
    stray = ~parsed & ~text.among(spelling.GAPS_AMONG_NUMBERS) & (counts > 0)
    good, bad = counts[parsed].sum(), counts[stray].sum()
    # Among few distinct numbers, a common word is one more category: 2, 3, 4, "5 or more".
    few_words = bad <= max(1, good / 20) or (
        parsed.sum() > _FEW_NUMBERS and (bad < good / 4 or stray.sum() <= 2)
    )
    if numeric is None and not (good and few_words and good > min(bad, 10)):
        column = text.categories()
        twins = _twins(column.categories[:1000].tolist())
        return column, twins and f"In column {name!r}, {twins} are separate categories."
    if not bad:
        return numbers[text.codes], None
    words = ", ".join(repr(word[:30]) for word in text.values.filter(stray)[:3].to_pylist())
    words += ", ..." * int(stray.sum() > 3)
    if bad > max(1, good) and numeric:
        raise InputError(f"column {name!r} should hold numbers, but has {words}")
    where = f"row {stray[text.codes].argmax() + 1:,}" if bad == 1 else f"{bad:,} rows"
    return numbers[text.codes], f"Column {name!r} holds numbers, so {words} ({where}) is read as missing."


def read_labels(cells: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The labels of the rows that have one, which rows those are, and notes."""
    text = Text.of(cells)
    if len(text.values) > 10 * limits.CLASSES:  # too many to be worth a look at each
        limits.check("classes in the target (is it continuous?)", len(text.values) - 1, limits.CLASSES)
    counts = {value: int(count) for value, count in zip(text.values.to_pylist(), text.counts, strict=True)}
    classes = {value: count for value, count in counts.items() if count and value not in spelling.GAPS}
    if len(classes) > 2 and all(_PLAIN_NUMBER.fullmatch(value) for value in classes if value != "None"):
        classes.pop("None", None)
    notes = []
    for word in spelling.GAP_WORDS:
        if counts.get(word) and _is_class(word, counts[word], classes):
            classes[word] = counts[word]
            notes.append(f"The label {word!r} is taken as a class; leave the cell empty if it means unknown.")
    if not classes:
        raise InputError("no row has a label")
    if twins := _twins(classes):
        notes.append(f"The labels {twins} are separate classes.")
    lone = [value for value, count in classes.items() if count == 1]
    if lone and len(text.codes) > 10 * len(classes):
        notes.append(f"Only one row has the label {lone[0][:40]!r}; check that it is a class.")
    is_class = text.among(tuple(classes))
    labelled = is_class[text.codes]
    labels = _typed_labels([value for value in counts if value in classes])
    return labels[(np.cumsum(is_class) - 1)[text.codes[labelled]]], labelled, notes


def _twins(values: Iterable[str]) -> str | None:
    """Two values that differ only in case, Unicode form or a final full stop, and may be meant as one."""
    seen: dict[str, str] = {}
    for value in values:
        if (first := seen.setdefault(spelling.folded(value).rstrip("."), value)) != value:
            return f"{first[:40]!r} and {value[:40]!r}"
    return None


def _is_class(word: str, count: int, classes: dict[str, int]) -> bool:
    """Whether a word such as NA is a class: it is a code among codes, or too common to be a gap."""
    if word.lower() == "nan" or all(map(spelling.is_number, classes)):
        return False
    among_codes = word == "NA" and all(len(value) in (2, 3) and value.isupper() for value in classes)
    return among_codes or len(classes) == 1 or count >= 0.6 * sum(classes.values()) / len(classes)


def _typed_labels(values: list[str]) -> np.ndarray:
    """Numbers only where nothing is lost by it, so that `+1` and `007` stay as they are."""
    if all(map(_PLAIN_INTEGER.fullmatch, values)):
        return np.array(values).astype(np.int64)
    if all(map(_PLAIN_NUMBER.fullmatch, values)):
        return np.array([float(value.replace(",", ".")) for value in values])
    return np.array(values, dtype=object)


def as_frame(columns: dict[str, Column]) -> pd.DataFrame:
    """The columns side by side, without a copy. They must have rows, and no infinity."""
    for name, column in columns.items():
        if isinstance(column, np.ndarray) and (infinite := np.isinf(column)).any():
            raise InputError(f"column {name!r} contains infinity, first in row {infinite.argmax() + 1:,}")
    frame = pd.DataFrame(columns, copy=False)
    if frame.empty:
        raise InputError("there are no rows")
    return frame
