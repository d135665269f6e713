"""Whether each profile could run now. Nothing is contacted."""

from typing import Any

from qarp.backends.base import AUTO
from qarp.backends.config.profiles import Configuration
from qarp.support.errors import QarpError


def readiness(known: Configuration, name: str) -> dict[str, Any]:
    """Plain data about a profile. What can't be known for a broken one is None.

    The default is ready only if a command that names no backend could use it.
    """
    profile = known.profiles[name]
    facts = {key: _text(profile.keys.get(key)) for key in ("kind", "description")}
    facts = {"name": profile.name, **facts, "source": profile.source}
    traits: dict[str, Any] = dict.fromkeys(("shots", "noisy", "remote"))
    problem = None
    try:
        backend = profile.create()
        traits = {trait: getattr(backend, trait) for trait in traits}
        traits |= {"shots": AUTO} if backend.auto_shots else {}
        known.create(None if name == known.default else name).check()
    except QarpError as error:
        problem = str(error)
    except Exception as error:
        problem = f"the kind {facts['kind']!r} failed: {type(error).__name__}: {error}"
    return facts | traits | {"ready": problem is None, "problem": problem}


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
