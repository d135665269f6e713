"""`read_amount` for a long column, without a Python call for each cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qarp.data.rules.amounts import Amounts
from qarp.data.rules.units import CURRENCIES

# Whole numbers, and those that only a decimal point explains.
_PLAIN = r"^-?(?:[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})|0\.[0-9]+)$"
_MAY_BE_AN_AMOUNT = rf"^(?:[^A-Za-z]|(?i:inf)|{'|'.join(filter(str.isalpha, CURRENCIES))})"
# One run of digits, few enough for a float to hold exactly, and so no exponent.
_SHORT = r"^\PN*(?:[0-9][.,' ]?){1,15}\PN*$"
_WORTH_SHAPING = 1000


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def read_amounts(texts: pa.Array) -> Amounts:
    nothing = np.full(len(texts), np.nan)
    amounts = Amounts(nothing, nothing.copy(), np.full(len(texts), "", dtype=object))
    left = matching(texts, _MAY_BE_AN_AMOUNT)
    ways = [(_PLAIN, _plain), (_SHORT, _by_shape)] if left.sum() > _WORTH_SHAPING else [(_PLAIN, _plain)]
    for pattern, read in [*ways, ("", _one_by_one)]:
        if left.any() and (chosen := left & matching(texts, pattern)).any():
            for whole, part in zip(amounts, read(texts.filter(chosen)), strict=True):
                whole[chosen] = part
            left &= ~chosen
    return amounts


def _one_by_one(texts: pa.Array) -> Amounts:
    return Amounts.of(texts.to_pylist())


def _plain(texts: pa.Array) -> Amounts:
    numbers = texts.cast(pa.float64()).to_numpy()
    return Amounts(numbers, np.where(matching(texts, r"\."), np.nan, numbers), np.array("", dtype=object))


def _by_shape(texts: pa.Array) -> Amounts:
    """`$2,405.50` has the sign, the decimals and the unit of `$1,101.10`, and there are few such shapes."""
    shapes = pc.replace_substring_regex(texts, "[2-9]", "1").dictionary_encode()
    known, shape_of, digits = _one_by_one(shapes.dictionary), shapes.indices.to_numpy(), _digits(texts)

    def like(examples: np.ndarray) -> np.ndarray:
        ratios = _digits(shapes.dictionary).clip(1) / np.abs(np.where(examples == 0, 1, examples))
        return digits / (np.copysign(10 ** np.log10(ratios).round(), examples))[shape_of]

    return Amounts(like(known.with_point), like(known.with_comma), known.units[shape_of])


def _digits(texts: pa.Array) -> np.ndarray:
    return pc.replace_substring_regex(texts, "[^0-9]+", "").cast(pa.float64()).to_numpy()
