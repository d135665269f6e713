"""Dates and durations written as text, in seconds. NaN is neither."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from math import nan

from qarp.data.rules.amounts import read_amount
from qarp.data.rules.units import conversion

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = r"(?P<hours>\d+):(?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:[.,]\d+)?))?"
_TIME = rf"(?:[t, ]+{_CLOCK} ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"
_DATES = [
    re.compile(_WEEKDAY + date + _TIME)
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4})-(?P<month>\d\d)",
        rf"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]{_YEAR}",
        rf"(?:(?P<day>\d\d?)(?:\.|st|nd|rd|th)?[- ])?{_MONTH},?[- ]{_YEAR}",
        rf"{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}",
    )
]
_SPAN = re.compile(rf"(?:(?P<days>-?\d+) days?,? )?(?P<sign>[-+]?){_CLOCK}")
_ISO_SPAN = re.compile(r"(-?)P(?=.)(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?")
_FIRST_SHORT_YEAR = 1969  # as POSIX reads two digits


def read_instant(text: str, day_first: bool) -> float:
    """Seconds since 1970. A time without a zone is taken as UTC."""
    lower = text.lower()
    parts = next((match.groupdict() for date in _DATES if (match := date.fullmatch(lower))), None)
    if parts is None:
        return nan
    day, month = parts.get("day") or "1", parts.get("month", "")
    if "first" in parts:
        day, month = (parts["first"], parts["second"]) if day_first else (parts["second"], parts["first"])
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year = _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100
    try:
        midnight = datetime(
            year, _MONTHS.index(month) + 1 if month in _MONTHS else int(month), int(day), tzinfo=UTC
        )
    except ValueError:
        return nan
    return midnight.timestamp() + _clock_seconds(parts) - _zone_seconds(parts["zone"])


def read_duration(text: str) -> float:
    """`1 days 02:03:04`, `02:03:04`, `P1DT2H` or `90 min`."""
    if (span := _SPAN.fullmatch(text)) and span["seconds"]:
        clock = _clock_seconds(span.groupdict())
        return 86_400 * float(span["days"] or 0) + (-clock if span["sign"] == "-" else clock)
    if span := _ISO_SPAN.fullmatch(text):
        sign, *parts = span.groups()
        seconds = sum(
            float(part or 0) * size for part, size in zip(parts, (86_400, 3600, 60, 1), strict=True)
        )
        return -seconds if sign else seconds
    number, _, unit = read_amount(text)
    return number * (conversion(unit, "s") or nan)


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What dates such as 31/01/2024 show, or None where they could be read either way."""
    votes = 0
    for text in texts:
        if date := _DATES[2].fullmatch(text.lower()):
            votes += (int(date["first"]) > 12) - (int(date["second"]) > 12)
    return votes > 0 if votes else None


def _clock_seconds(parts: dict[str, str]) -> float:
    hours = float(parts["hours"] or 0)
    if half := parts.get("half"):
        hours = hours % 12 + 12 * (half == "pm")
    return 3600 * hours + 60 * int(parts["minutes"] or 0) + float((parts["seconds"] or "0").replace(",", "."))


def _zone_seconds(zone: str | None) -> int:
    if not zone:
        return 0
    minutes = 60 * int(zone[1:3]) + int(zone[3:].lstrip(":") or 0)
    return -60 * minutes if zone[0] == "-" else 60 * minutes
