"""Finds a model's columns among those of new rows."""

from collections import Counter
from collections.abc import Sequence

from qarp.data.rules.spelling import folded


def match_names(wanted: Sequence[str], given: Sequence[str]) -> dict[str, str]:
    """The given name for each wanted one that has one: the same or, failing that, the only one like it."""
    exact = set(given) & set(wanted)
    found = {name: name for name in wanted if name in exact}
    if len(found) < len(wanted):
        rest = [name for name in (*given, *wanted) if name not in exact]
        counts, alike = (
            Counter(map(folded, rest)),
            {folded(name): name for name in given if name not in exact},
        )
        pairs = ((name, folded(name)) for name in wanted if name not in exact)
        found |= {name: alike[key] for name, key in pairs if key in alike and counts[key] == 2}
    return found


def listed(names: Sequence[str], most: int = 8) -> str:
    """Column names for a message, cut short where there are many."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:40]) for name in names[:most]) + more
