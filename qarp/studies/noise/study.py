"""A held-out score against device, noise strength, shots and depth, with and without mitigation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from qarp.models.noise import runs_natively
from qarp.models.running import check_fits
from qarp.models.tasks.task import Prediction
from qarp.studies.noise.settings import NOISE_AWARE, Axes, Setting
from qarp.studies.noise.sources import is_clear, source_costs
from qarp.studies.noise.subject import Subject
from qarp.support.errors import InputError
from qarp.support.progress import track
from qarp.support.showing import Showable
from qarp.support.threads import one_blas_thread, thread_map
from qarp.support.words import in_words, with_error
from qarp.validation.scorer import Score

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class NoiseStudy(Showable):
    """`rows` were tested in every setting. docs/noise.md lists the keys of `results` and `sources`.

    `baseline` is the score of the guess called `baseline_name`, which ignores the features.
    """

    design: Any
    saved: bool
    rows: int
    metric: str
    noiseless: Score
    baseline_name: str
    baseline: float
    results: list[dict[str, Any]]
    sources: list[dict[str, Any]]

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.results)

    @property
    def costliest(self) -> dict[str, dict[str, Any]]:
        """For each backend, its entry of `sources` that costs the most."""
        first: dict[str, dict[str, Any]] = {}
        for each in self.sources:
            first.setdefault(each["backend"], each)
        return first

    @property
    def verdicts(self) -> list[str]:
        metric = in_words(self.metric)
        return [
            f"On {backend}, the costliest source of error is {cost['source']}: on its own it loses "
            f"{with_error(cost['loss'], cost['loss_error'])} in {metric}."
            if is_clear(cost)
            else f"On {backend}, no source of error clearly loses {metric} on its own. "
            f"The one that moves the readouts most is {cost['source']}."
            for backend, cost in self.costliest.items()
        ]


def is_exact(result: dict[str, Any]) -> bool:
    return result["shots"] is None and not result["strength"]


def paired_error(result: dict[str, Any]) -> float | None:
    """None for the result that the others are paired with."""
    return None if is_exact(result) else result["loss_error"]


@one_blas_thread()
def study_noise(subject: Subject, axes: Axes, seed: int) -> NoiseStudy:
    plan = _plan(subject, axes)
    subject.train([None, *(setting.layers for _, setting in plan)])
    for backend, _ in axes.backends:
        check_fits(subject.models()[0], backend)
    taken_apart = axes.backends if "source" in axes.studies else []
    sources = [cost for backend, _ in taken_apart for cost in source_costs(subject, backend, seed)]
    if not plan and not sources:
        raise InputError(
            "these backends leave nothing to study; strength needs a noisy profile of the kind aer"
        )
    predictions = _predictions(subject, [setting for _, setting in plan])
    results = [{"study": study, **_result(subject, setting, predictions)} for study, setting in plan]
    scorer = subject.validation.scorer
    baseline = float(scorer.values(scorer.task.guesses(scorer.data)[0])[0])
    return NoiseStudy(
        subject.candidate.design,
        subject.saved is not None,
        len(scorer.data),
        scorer.task.metric,
        scorer.score(subject.exact()),
        scorer.task.guess_name,
        baseline,
        results,
        sources,
    )


def _plan(subject: Subject, axes: Axes) -> list[tuple[str, Setting]]:
    plan, own_depth = axes.settings(), getattr(subject.candidate.design, "layers", None)
    if axes.mitigations_chosen:
        if not subject.can_train_under_noise and any(each.mitigation == NOISE_AWARE for _, each in plan):
            raise InputError(f"{NOISE_AWARE} is for variational circuits under the default protocol")
    elif not (subject.can_train_under_noise and subject.candidate.threadsafe):
        # An untraced circuit would take minutes over it.
        plan = [(study, each) for study, each in plan if each.mitigation != NOISE_AWARE]
    return [(study, each._replace(layers=None) if each.layers == own_depth else each) for study, each in plan]


def _predictions(subject: Subject, settings: list[Setting]) -> dict[Setting, Prediction]:
    """Also without mitigation, which each mitigation is compared with."""
    distinct = dict.fromkeys([*settings, *(each._replace(mitigation="none") for each in settings)])
    threaded = [each for each in distinct if subject.candidate.threadsafe and runs_natively(each.backend)]
    with track("Studying noise", len(distinct)) as advance:

        def predict(setting: Setting) -> Prediction:
            prediction = subject.under(setting)
            advance(1)
            return prediction

        found = dict(zip(threaded, thread_map(predict, threaded), strict=True))
        return found | {each: predict(each) for each in distinct if each not in found}


def _result(subject: Subject, setting: Setting, predictions: dict[Setting, Prediction]) -> dict[str, Any]:
    scorer, prediction, exact = subject.validation.scorer, predictions[setting], subject.exact(setting.layers)
    score, loss = scorer.score(prediction), scorer.lead(exact, prediction)
    gain = scorer.lead(prediction, predictions[setting._replace(mitigation="none")])
    circuits = [circuit.elementary for circuit, _ in subject.models(setting.layers)[0].parts]
    has_classes = prediction.probabilities.shape[1] > 0
    return setting._asdict() | {
        "backend": setting.backend.name,
        "layers": setting.layers or getattr(subject.candidate.design, "layers", None),
        "accuracy": score.value,
        "accuracy_error": score.error,
        "loss": loss.value,
        "loss_error": loss.error,
        "gain": gain.value,
        "gain_error": gain.error,
        "agreement": float(np.mean(prediction.answers == exact.answers)) if has_classes else None,
        "routed_two_qubit_gates": max(
            setting.backend.routed_counts(each).two_qubit_gates for each in circuits
        ),
    }
