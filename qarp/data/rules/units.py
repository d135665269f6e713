"""Units that convert into one another."""

PERCENT = "%"
CURRENCIES = {"$": "$", "€": "€", "£": "£", "¥": "¥", "USD": "$", "EUR": "€", "GBP": "£", "CHF": "CHF"}

_DAY = 86_400
_SCALES: tuple[dict[str, float], ...] = (
    {"\u03bcg": 1e-6, "ug": 1e-6, "mg": 1e-3, "g": 1, "kg": 1e3, "oz": 28.349523125, "lb": 453.59237}
    | {"lbs": 453.59237},
    {"nm": 1e-9, "\u03bcm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048},
    {"ml": 1e-3, "mL": 1e-3, "cl": 1e-2, "dl": 0.1, "dL": 0.1, "l": 1, "L": 1},
    {"ns": 1e-9, "\u03bcs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "seconds": 1, "min": 60, "minutes": 60}
    | {"h": 3600, "hour": 3600, "hours": 3600, "d": _DAY, "day": _DAY, "days": _DAY},
)


def conversion(given: str, wanted: str) -> float | None:
    """What a number in the `given` unit is multiplied by to be in the `wanted` one, if that is known."""
    if given.removesuffix("s") == wanted.removesuffix("s") and len(given) > 2 < len(wanted):
        return 1.0  # year and years
    for scale in _SCALES:
        if given in scale and wanted in scale:
            return scale[given] / scale[wanted]
    # A capital can matter only as a prefix, as in mW and MW.
    return (
        1.0 if given.casefold() == wanted.casefold() and given[:1] + wanted[:1] not in ("mM", "Mm") else None
    )


def is_symbol(unit: str) -> bool:
    return unit == PERCENT or unit in CURRENCIES


def looks_like_unit(text: str) -> bool:
    known = is_symbol(text) or any(text in scale for scale in _SCALES)
    return known or text.startswith(("(", "[", "°")) or "/" in text
