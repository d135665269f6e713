"""Sizes past which input is refused. docs/limits.md lists them for users."""

from qarp.support.errors import InputError

FILE_BYTES = 4_000_000_000
ROWS = 20_000_000
COLUMNS = 50_000
CELLS = 400_000_000
CLASSES = 200
QUBITS = 16
LAYERS = 256
GATES = 200_000
AMPLITUDES = 250_000_000
GRAM_ENTRIES = 900_000_000
COPIES = 256
LANDMARKS = 5_000
SPLITS = 1_000
COMPARED = 100
STEPS = 1_000_000
PLANNED_CIRCUITS = 20_000_000
SHOTS = 10_000_000
MODEL_BYTES = 200_000_000
KNOWLEDGE_BASE_BYTES = 200_000_000
CHECKPOINT_BYTES = 200_000_000
CONFIG_BYTES = 1_000_000


def check(what: str, size: float, limit: int) -> None:
    """Refuse `size` above `limit`. `what` is a plural noun, such as "rows"."""
    if size > limit:
        raise InputError(f"too many {what}: {size:,.0f}, where the limit is {limit:,}")


def whole_number(name: str, value: object, limit: int, least: int = 1) -> int:
    """`value` as an int, refused unless it is a whole number from `least` to `limit`."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value.__index__() <= limit:
        raise InputError(f"{name} must be a whole number from {least} to {limit:,}, not {value!r}")
    return int(value.__index__())
