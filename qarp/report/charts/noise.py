"""A score against device, noise strength, shots and depth, and by source of error. Error bars are paired."""

from functools import partial
from typing import Any

from matplotlib.axes import Axes

from qarp.report.canvas import AMBER, BLUE, GREEN, GREY, INK, PINK, RED, Chart
from qarp.report.charts.parts import Score, accuracy_axis, legend_below, score_chart
from qarp.studies.noise.settings import MITIGATIONS, NOISE_AWARE
from qarp.studies.noise.study import NoiseStudy, is_exact, paired_error
from qarp.support.text import shortened
from qarp.support.words import in_words, with_error

Results = list[dict[str, Any]]

_STYLES = dict(
    zip(MITIGATIONS, zip((RED, BLUE, AMBER, PINK, GREEN, INK), "os^vD*", strict=True), strict=True)
)
_OTHER_STYLE = (GREY, "x")
_AXES = {
    "strength": ("strength", "multiple of the profile's noise"),
    "shots": ("shots", "shots for each circuit"),
    "depth": ("layers", "layers"),
}
_NAMES = {"none": "no mitigation", NOISE_AWARE: "noise-aware"}
_MOST_TICKS = 8


def grouped(results: Results, *keys: str) -> dict[Any, Results]:
    """By the values of `keys`, in order of first appearance."""
    groups: dict[Any, Results] = {}
    for result in results:
        values = tuple(result[key] for key in keys)
        groups.setdefault(values if len(keys) > 1 else values[0], []).append(result)
    return groups


def charts_of(study: NoiseStudy, name: str) -> list[Chart]:
    """One chart for the devices, and for the other studies one a backend."""
    results, measure = grouped(study.results, "study")[name], in_words(study.metric)
    guess = Score(in_words(study.baseline_name), study.baseline, None)
    if name == "device":
        return [score_chart("On each backend", [*map(_score, results), guess], measure)]
    backends = grouped(results, "backend")
    exact = [backend for backend, own in backends.items() if all(map(is_exact, own))]
    reference = backends.pop(exact[0]) if exact and len(backends) > 1 else []
    return [
        Chart(
            f"Against {name}, on {shortened(backend, 20)}",
            partial(_draw, name, own, reference, guess, measure),
        )
        for backend, own in backends.items()
    ]


def sources_charts(study: NoiseStudy) -> list[Chart]:
    noiseless = Score("without noise", study.noiseless.value, None)
    return [
        score_chart(
            f"Each source alone, on {shortened(backend, 20)}",
            [noiseless, *(Score(each["source"], each["accuracy"], each["loss_error"], RED) for each in own)],
            in_words(study.metric),
        )
        for backend, own in grouped(study.sources, "backend").items()
    ]


def _score(result: dict[str, Any]) -> Score:
    method, backend = result["mitigation"], result["backend"]
    colour = GREY if is_exact(result) else _STYLES.get(method, _OTHER_STYLE)[0]
    name = backend if method == "none" else f"{shortened(backend, 14)}, {_NAMES.get(method, method)}"
    return Score(name, result["accuracy"], paired_error(result), colour)


def _draw(name: str, results: Results, reference: Results, guess: Score, measure: str, axes: Axes) -> None:
    key, meaning = _AXES[name]
    settings = sorted({result[key] for result in results})
    series = [
        (_NAMES.get(method, method), own, *_STYLES.get(method, _OTHER_STYLE), "-")
        for method, own in grouped(results, "mitigation").items()
    ]
    series += [("without noise", reference, GREY, "o", "--")] if reference else []
    entries: dict[str, Any] = {}
    for i, (label, own, colour, marker, dashes) in enumerate(series):
        # Side by side, so that one error bar doesn't hide another.
        shift = 0.06 * (i - (len(series) - 1) / 2)
        points = sorted((settings.index(r[key]) + shift, r["accuracy"], r["loss_error"]) for r in own)
        x, y, error = zip(*points, strict=True)
        entries[label] = axes.errorbar(
            x, y, error, color=colour, marker=marker, ls=dashes, ms=4.5, elinewidth=0.9
        )
    # Far below the scores, it would squeeze them together, so then only the legend has it.
    limits = axes.get_ylim()
    entries[f"{guess.name}, {with_error(guess.value)}"] = axes.axhline(guess.value, color=GREY, ls=":")
    if min(abs(guess.value - limit) for limit in limits) > limits[1] - limits[0]:
        axes.set_ylim(limits)
    shown = range(0, len(settings), -(-len(settings) // _MOST_TICKS))
    axes.set_xticks(shown, [f"{settings[i]:,.8g}" for i in shown])
    axes.set(xlim=(-0.4, len(settings) - 0.6), xlabel=meaning)
    accuracy_axis(axes, measure)
    legend_below(axes, entries)
