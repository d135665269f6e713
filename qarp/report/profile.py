"""The page of a complexity profile."""

import numpy as np

from qarp.knowledge.store import open_knowledge
from qarp.measures.profile import Profile
from qarp.report.charts.complexity import complexity, standings
from qarp.report.page import Page


def page(profile: Profile) -> Page:
    measures = standings(profile, _known_values(profile), profile.task)
    charts = complexity(measures)
    facts = {
        "measures": measures,
        "profile": charts,
        "task": profile.task,
        "rows": profile.rows,
        "rows_used": profile.rows_used,
    }
    return Page("Complexity profile", "profile.html", charts, facts)


def _known_values(profile: Profile) -> dict[str, np.ndarray]:
    """Two sets can compute different things under one name, so a measure is compared within its own set."""
    known = [record.measures for record in open_knowledge(None, profile.task).records]
    return {
        name: np.array([sets[origin][own] for sets in known if own in sets.get(origin, ())])
        for name, (origin, own) in profile.origins.items()
    }
