"""What a column's name suggests. A name only ever shifts how much evidence its values must give."""

import re
from enum import Enum, IntEnum, auto

_PEOPLE = """
    patient subject subj participant person individual speaker user customer client respondent student pupil
    child employee worker player athlete driver writer author volunteer donor member household pid uid sid
"""
_SOURCES = """
    family animal mouse rat cow bird specimen session recording trial run batch group cluster device machine
"""
_CATEGORIES = """
    zip zipcode postcode postal plz neighborhood neighbourhood area zone category type kind class occupation job
    department brand make manufacturer model genre colour color language age year month week day hour level
    grade status size
"""
_UNITS = """
    town city village municipality borough county district region province state country nation sector industry
    product store shop branch
"""
_NUMBERINGS = "id uuid guid no nr num number code key name idx index"
_COUNTS = "num number"


class Suggests(Enum):
    SUBJECT = auto()
    """patient, speaker_id, id"""
    SOURCE = auto()
    """device, batch_id, num_patient: new rows may bring new values, or known ones"""
    NUMBERING = auto()
    """expedition_id"""
    CATEGORY = auto()
    """zip, colour_id"""
    UNIT = auto()
    """town, product_id: a category, unless each is followed over time"""
    NOTHING = auto()


class Period(IntEnum):
    """How plainly a name says when a row was taken. The plainest is the highest."""

    NONE = 0
    BIRTH = 1
    """Rows in order of birth are alike because age matters, and new rows won't come later in that order."""
    ELAPSED = 2
    """It may be a duration."""
    CYCLIC = 3
    """It may start again, as months do."""
    RUNNING = 4
    DATE = 5


_PERIODS = {
    Period.BIRTH: "birth birthday birthdate dob born",
    Period.DATE: "date datetime timestamp",
    Period.RUNNING: "year yr week wk period",
    Period.CYCLIC: "day month quarter",
    Period.ELAPSED: "time epoch t step hour minute second",
}


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def suggested_by(name: str) -> Suggests:
    in_order = _words(re.sub(r"(?i)(?<=[a-z]{4})(?<!val)(?<!hum)(?<!liqu)id$", "_id", name))
    words = set(in_order)
    rest = words - set(_NUMBERINGS.split())
    if words & set(_CATEGORIES.split()):
        return Suggests.CATEGORY
    if words & set(_UNITS.split()):
        return Suggests.UNIT
    if (rest or "id" in words) and rest <= set((_PEOPLE + _SOURCES).split()):
        is_person = not rest or not rest.isdisjoint(_PEOPLE.split())
        return Suggests.SUBJECT if is_person and in_order[0] not in _COUNTS.split() else Suggests.SOURCE
    return Suggests.NUMBERING if words & {"id", "uuid", "guid"} or words == {"nr"} else Suggests.NOTHING


def period_named(name: str) -> Period:
    words = set(_words(name))
    return next((period for period, own in _PERIODS.items() if words & set(own.split())), Period.NONE)
