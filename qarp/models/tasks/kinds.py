"""The tasks by name."""

from qarp.models.tasks.classification import Classification
from qarp.models.tasks.regression import Regression
from qarp.models.tasks.task import Task

KINDS: dict[str, type[Task]] = {kind.name: kind for kind in (Classification, Regression)}
