"""Trains a candidate for a backend, and decides how much of that runs on the backend itself."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from qarp.backends.base import Backend
from qarp.backends.config.profiles import get_backend
from qarp.backends.native import is_native
from qarp.data.dataset import Dataset
from qarp.models.calibration import calibrate, with_lines
from qarp.models.model import Candidate, Model, Training
from qarp.models.noise import modelled_lines
from qarp.models.running import check_fits
from qarp.models.tasks.task import Task
from qarp.support.errors import unknown
from qarp.support.seeds import as_seed

ON_DEVICE = ("calibrate", "finetune", "train")


@dataclass(frozen=True)
class Destination:
    """The backend that a model is meant for, and the estimators' keywords that say how it is trained for it."""

    backend: Backend
    seed: int = 0
    noise_aware: bool = True
    on_device: str = "calibrate"
    gradient: str = "auto"

    def __post_init__(self) -> None:
        if self.on_device not in ON_DEVICE:
            raise unknown("on_device", self.on_device, ON_DEVICE)

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> "Destination":
        """From an estimator's keywords. Those that it lacks have their defaults."""
        seed = as_seed(options.get("random_state", 0))
        given = {name: options[name] for name in ("noise_aware", "on_device", "gradient") if name in options}
        return cls(get_backend(options.get("backend"), seed, options.get("shots")), seed, **given)

    def rehearsed(self) -> "Destination":
        """A free, local likeness, on which nothing but calibration and testing runs."""
        return Destination(self.backend.rehearsal(), self.seed, self.noise_aware)

    def locally(self, task: Task) -> Training:
        """Native training, under the backend's noise unless that is turned off."""
        return Training(
            task, self.seed, noise=self.backend if self.noise_aware and not self.backend.exact else None
        )

    def calibrated(self, model: Model, data: Dataset) -> Model:
        if self.backend.exact:
            return model
        if self.noise_aware and (lines := modelled_lines(model, data.values, self.backend)):
            return with_lines(model, self.backend, *lines)
        return calibrate(model, data.values, self.backend, self.seed)

    def fit(self, candidate: Candidate, data: Dataset, task: Task, trained: Model | None = None) -> Model:
        """`trained` is the candidate as it was trained `locally` on these rows, if that has been done."""
        if trained is not None and is_native(self.backend) and self.gradient == "auto":
            return trained
        if self._takes_every_step:
            return candidate.fit(data, self._there(task))
        check_fits(trained or candidate.untrained(data, task), self.backend)
        return self._brought_over(candidate, trained or candidate.fit(data, self.locally(task)), data)

    def refit(self, candidate: Candidate, model: Model, data: Dataset, task: Task) -> Model:
        if self._takes_every_step:
            return candidate.refit(model, data, self._there(task))
        return self._brought_over(candidate, candidate.refit(model, data, self.locally(task)), data)

    @property
    def _takes_every_step(self) -> bool:
        return self.backend.exact or self.on_device == "train"

    def _there(self, task: Task) -> Training:
        return replace(self.locally(task), backend=self.backend, gradient=self.gradient)

    def _brought_over(self, candidate: Candidate, model: Model, data: Dataset) -> Model:
        if self.on_device == "finetune":
            return candidate.refit(model, data, self._there(model.task), gently=True)
        return self.calibrated(model, data)
