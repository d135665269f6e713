"""The page for each kind of result."""

from collections.abc import Callable
from typing import Any

from qarp.measures.profile import Profile
from qarp.report import comparison, noise, profile, recommendation
from qarp.report.page import Page
from qarp.search.result import Recommendation
from qarp.studies.compare.result import Comparison
from qarp.studies.noise.study import NoiseStudy

_PAGES: dict[type, Callable[[Any], Page]] = {
    Profile: profile.page,
    Recommendation: recommendation.page,
    NoiseStudy: noise.page,
    Comparison: comparison.page,
}


def page_of(result: object) -> Page:
    return _PAGES[type(result)](result)
