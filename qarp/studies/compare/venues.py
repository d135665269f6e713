"""The backends of a comparison, in a form that can be sent to a worker."""

from dataclasses import dataclass, field, replace
from typing import Any

from qarp.backends.base import AUTO, Backend, ShotsChoice
from qarp.backends.config.profiles import get_backend
from qarp.backends.fingerprints import fingerprint
from qarp.models.fitting import Destination


@dataclass
class Venue:
    """A backend's local likeness. A profile travels by name alone, so no account goes to a worker."""

    name: str
    choice: str | Backend
    shots: ShotsChoice | None
    noise_aware: bool
    _likeness: Backend | None = field(default=None, repr=False)

    @classmethod
    def of(cls, choice: str | Backend | None, shots: ShotsChoice | None, noise_aware: bool) -> "Venue":
        backend = get_backend(choice, 0, shots)
        likeness = backend.rehearsal()
        own_shots = AUTO if backend.auto_shots else backend.shots
        travelling = likeness if isinstance(choice, Backend) else backend.name
        return cls(backend.name, travelling, own_shots, noise_aware, likeness)

    @property
    def backend(self) -> Backend:
        if self._likeness is None:
            self._likeness = get_backend(self.choice, 0, self.shots).rehearsal()
        return self._likeness

    @property
    def identity(self) -> str:
        """It covers a real device's calibration, which changes from day to day."""
        backend = self.backend
        settings = backend.place, backend.shots, backend.auto_shots, backend.packs, self.noise_aware
        return fingerprint((settings, backend.noise_model()))

    def destination(self, seed: int) -> Destination:
        return Destination(self.backend.seeded(seed), seed, self.noise_aware)

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, _likeness=None))
