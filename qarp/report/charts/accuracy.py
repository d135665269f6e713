"""How the circuits of a recommendation score: against the baselines, against their size, and on a device."""

from math import isfinite

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from qarp.report.canvas import AMBER, BLUE, GREEN, GREY, INK, PINK, RED, Chart, lettering
from qarp.report.charts.parts import Score, accuracy_axis, legend_below, score_chart
from qarp.search.result import Recommendation
from qarp.support.words import in_words

_BASELINE_STYLES = (
    (GREEN, "--"),
    (PINK, "-."),
    (AMBER, (0, (5, 1))),
    (INK, (0, (3, 1, 1, 1, 1, 1))),
    (GREY, ":"),
)
# A constant guess further below than this would flatten the differences between circuits.
_FAR_BELOW = 0.1


def measure_of(result: Recommendation) -> str:
    return ("" if result.verified else "predicted ") + in_words(result.best.metric)


def comparison(result: Recommendation) -> Chart | None:
    best = result.best
    if best.accuracy is None or not result.baselines:
        return None
    scores = [Score("this circuit", best.accuracy, best.accuracy_error, RED)]
    scores += [
        Score(in_words(name), value, result.baseline_errors.get(name) or None)
        for name, value in sorted(
            result.baselines.items(),
            key=lambda item: item[1],
            reverse=result.model.task.measure.higher_is_better,
        )
    ]
    return score_chart("Beside classical models", scores, measure_of(result), hollow=not result.verified)


def frontier(result: Recommendation) -> Chart | None:
    scored = {circuit: circuit.accuracy for circuit in result.short_list if circuit.accuracy is not None}
    if len(scored) < 2:
        return None

    task, top = result.model.task, scored[result.frontier[-1]]
    sign = 1 if task.measure.higher_is_better else -1
    lowest = min(sign * score for score in scored.values())
    task_scale = 1.0 if task.yardstick_name == task.metric else task.units.spread

    def draw(axes: Axes) -> None:
        kinds = {"recommended": (RED, "D"), "frontier": (BLUE, "o"), "other circuits": ("#a3abb8", "o")}
        entries = dict.fromkeys(kinds)
        for number, (circuit, accuracy) in enumerate(scored.items(), start=1):
            rank = 0 if circuit == result.listed_as else 1 if circuit in result.frontier else 2
            kind, (colour, marker) = list(kinds.items())[rank]
            point, fill = (circuit.cost, accuracy), colour if result.verified else "white"
            entries[kind] = axes.errorbar(
                *point,
                circuit.accuracy_error if rank < 2 else None,
                fmt=marker,
                color=colour,
                mfc=fill,
                lw=1,
                zorder=5 - rank,
            )[0]
            if rank == 0 or circuit == result.frontier[-1]:
                axes.annotate(
                    str(number),
                    point,
                    (-5, 5),
                    textcoords="offset points",
                    ha="right",
                    color=colour,
                    zorder=6,
                )
        steps = [(circuit.cost, scored[circuit]) for circuit in result.frontier]
        steps.append((max(circuit.cost for circuit in scored), steps[-1][1]))
        axes.step(*zip(*steps, strict=True), where="post", color=BLUE, lw=1.4, zorder=2.5)
        entries = {kind: handle for kind, handle in entries.items() if handle}
        if result.tolerance and isfinite(result.tolerance) and task.yardstick_name == task.metric:
            band = axes.axhspan(top, top - sign * result.tolerance, color=RED, alpha=0.12, lw=0)
            entries[f"within {result.tolerance:g} of the best"] = band
        for i, name in enumerate(sorted(result.baselines, key=lambda name: (name == task.guess_name, name))):
            value = result.baselines[name]
            if name != task.guess_name or sign * value > lowest - _FAR_BELOW * task_scale:
                colour, dashes = _BASELINE_STYLES[i % len(_BASELINE_STYLES)]
                entries[lettering(axes, in_words(name))] = axes.axhline(value, c=colour, ls=dashes, lw=1.3)
        _size_axis(axes, routed=result.best.routed_gates is not None)
        accuracy_axis(axes, measure_of(result))
        legend_below(axes, entries)

    return Chart("Score against size", draw, 4.0)


def _size_axis(axes: Axes, routed: bool) -> None:
    axes.set_xscale("log")
    axes.margins(x=0.1, y=0.1)
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(f"gates for a row{', as routed' * routed}")


def on_device(result: Recommendation) -> Chart | None:
    circuits = result.short_list
    if any(circuit.noiseless_accuracy is None for circuit in circuits):
        return None

    def draw(axes: Axes) -> None:
        numbers = range(1, len(circuits) + 1)
        noiseless, noisy, errors = zip(
            *((c.noiseless_accuracy, c.accuracy, c.accuracy_error) for c in circuits), strict=True
        )
        entries = {
            "without noise": axes.plot([n - 0.12 for n in numbers], noiseless, "o", c=GREY, mfc="white")[0],
            f"on {lettering(axes, result.backend)}": axes.errorbar(
                [n + 0.12 for n in numbers], noisy, errors, fmt="o", color=BLUE, lw=1
            ),
        }
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlim(0.4, len(circuits) + 0.6)
        axes.set_xlabel("circuit on the short list, smallest first")
        accuracy_axis(axes, measure_of(result))
        legend_below(axes, entries)

    return Chart("With and without noise", draw)
