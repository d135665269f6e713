"""A column's cells as numbers, categories or labels. Text is judged once per distinct value."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qarp.data import spelling
from qarp.support.errors import InputError

Column = np.ndarray | pd.Categorical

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

    def numbers(self, name: str, decimal: str | None) -> np.ndarray:
        """Each distinct value as a number, or NaN. `decimal` settles what the column itself doesn't."""
        fits = {mark: _mask(pc.match_substring_regex(self.values, spelling.NUMBER[mark])) for mark in ".,"}
        lead = int(fits["."].sum()) - int(fits[","].sum())
        mark = decimal if lead == 0 else "." if lead > 0 else ","
        if mark is None:
            unclear = self.values.filter(fits["."] & _mask(pc.match_substring(self.values, ",")))
            if len(unclear):
                raise InputError(
                    f"in column {name!r}, the comma in {unclear[0].as_py()!r} could mark decimals or "
                    "thousands; save the file with decimal points and no thousands separators"
                )
            mark = "."
        thousands = "." if mark == "," else ","
        bare = pc.replace_substring_regex(
            self.values.filter(fits[mark]), f"[{thousands}{spelling.ORNAMENTS}]", ""
        )
        bare = pc.replace_substring(pc.replace_substring(bare, ",", "."), spelling.MINUS, "-")
        numbers = np.full(len(self.values), np.nan)
        numbers[fits[mark]] = pc.utf8_ltrim(bare, "+").cast(pa.float64()).to_numpy()
        return numbers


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
    """The column, and a note if words in it were read as missing. `numeric` forces it to be so, or not."""
    if holds_numbers(cells) and numeric is not False:
        return cells.cast(pa.float64(), safe=False).to_numpy(), None
    text = Text.of(cells)
    if numeric is False:
        return text.categories(), None
    counts, numbers = text.counts, text.numbers(name, decimal)
    parsed = ~np.isnan(numbers)
    stray = ~parsed & ~text.among(spelling.GAPS_AMONG_NUMBERS) & (counts > 0)
    good, bad = counts[parsed].sum(), counts[stray].sum()
    # Among few distinct numbers, a common word is one more category: 2, 3, 4, "5 or more".
    few_words = bad <= max(1, good / 20) or (parsed.sum() > 10 and (bad < good / 4 or stray.sum() <= 2))
    if numeric is None and not (good and few_words and good > min(bad, 10)):
        return text.categories(), None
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
    if len({value.casefold() for value in classes}) < len(classes):
        notes.append("Some labels differ only in upper and lower case; they are separate classes.")
    is_class = text.among(tuple(classes))
    labelled = is_class[text.codes]
    labels = _typed_labels([value for value in counts if value in classes])
    return labels[(np.cumsum(is_class) - 1)[text.codes[labelled]]], labelled, notes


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
