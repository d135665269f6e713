"""Whether each profile could run now. Nothing is contacted."""

from typing import Any

from qarp.backends.config.profiles import Profile
from qarp.support.errors import QarpError


def readiness(profile: Profile) -> dict[str, Any]:
    """Plain data about a profile. What can't be known for a broken one is None."""
    facts = {key: _text(profile.keys.get(key)) for key in ("kind", "description")}
    facts = {"name": profile.name, **facts, "source": profile.source}
    traits: dict[str, Any] = dict.fromkeys(("shots", "noisy", "remote"))
    problem = None
    try:
        backend = profile.create()
        traits = {name: getattr(backend, name) for name in traits}
        backend.check()
    except QarpError as error:
        problem = str(error)
    except Exception as error:
        problem = f"the kind {facts['kind']!r} failed: {type(error).__name__}: {error}"
    return facts | traits | {"ready": problem is None, "problem": problem}


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
