"""What a column's name suggests. A name only ever shifts how much evidence its values must give."""

import re
from enum import Enum, auto

_SUBJECTS = """
    patient subject subj participant person individual speaker user customer client respondent student pupil
    child employee worker player athlete driver writer author volunteer donor member household family animal
    mouse rat cow bird specimen session recording trial run batch group cluster device machine pid uid sid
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
_TIMES = "time timestamp datetime date epoch day"
_BIRTHS = "birth birthday birthdate dob born"


class Suggests(Enum):
    SUBJECT = auto()
    """patient, speaker_id, id"""
    NUMBERING = auto()
    """expedition_id"""
    CATEGORY = auto()
    """zip, colour_id"""
    UNIT = auto()
    """town, product_id: a category, unless each is followed over time"""
    NOTHING = auto()


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def suggested_by(name: str) -> Suggests:
    words = _words(re.sub(r"(?i)(?<=[a-z]{4})(?<!val)(?<!hum)(?<!liqu)id$", "_id", name))
    rest = words - set(_NUMBERINGS.split())
    if words & set(_CATEGORIES.split()):
        return Suggests.CATEGORY
    if words & set(_UNITS.split()):
        return Suggests.UNIT
    if (rest or "id" in words) and rest <= set(_SUBJECTS.split()):
        return Suggests.SUBJECT
    return Suggests.NUMBERING if words & {"id", "uuid", "guid"} or words == {"nr"} else Suggests.NOTHING


def suggests_time(name: str) -> bool:
    return bool(_words(name) & set(_TIMES.split()))


def suggests_birth(name: str) -> bool:
    """Rows in order of birth are alike because age matters, and new rows won't come later in that order."""
    return bool(_words(name) & set(_BIRTHS.split()))
