"""The few kernel machines that are worth racing. Each tunes itself, so they differ only where tuning can't reach."""

from collections.abc import Iterator
from dataclasses import replace

from qarp import registry
from qarp.backends.base import Backend
from qarp.backends.native import is_native
from qarp.models.kernel.candidate import KernelCandidate
from qarp.models.kernel.design import KernelDesign
from qarp.models.summary import Size
from qarp.search.prospects import Prospect
from qarp.search.request import Request
from qarp.support.errors import InputError
from qarp.validation.problem import Problem

# From this many rows, each column's gain can be tuned almost freely. On fewer, one bandwidth is the safer guess.
_ROWS_FOR_FREE_GAINS = 800
# A device runs circuits for each support vector and each column, so it gets few of both.
_DEVICE_SUPPORT_VECTORS, _FEW_COLUMNS, _FEWEST_COLUMNS = 32, 8, 3


def kernel_prospects(problem: Problem, request: Request, backend: Backend) -> list[Prospect]:
    """The best guess comes first. A device is spared their many circuits unless they are asked for by name."""
    unasked = (
        request.family is None and request.prefer == "accurate" and request.verify and is_native(backend)
    )
    if not (unasked or request.family == KernelCandidate.family) or request.ansatz:
        return []
    prospects = {}
    for design in _designs(len(problem.data), request, is_native(backend)):
        if registry.embeddings[design.embedding].takes_amplitudes() and request.embedding:
            design = request.widened(
                replace(design, scaling=None, gain_spread=None), problem.data.fitter.available
            )
        try:
            prospect = _within_limits(design, problem, request, backend)
        except InputError as error:
            registry.plugins().report(f"skipped a candidate: {error}")
            continue
        if prospect:
            prospects[prospect.candidate] = prospect
    return list(prospects.values())


def _designs(rows: int, request: Request, native: bool) -> Iterator[KernelDesign]:
    first, *others = request.embedding or ["angle" if request.least_qubits == 1 else "zz"]
    usual = KernelDesign(embedding=first, qubits=request.least_qubits if request.least_qubits > 1 else None)
    if not native:
        usual = replace(usual, columns=_FEW_COLUMNS, support_vectors=_DEVICE_SUPPORT_VECTORS)
    yield replace(usual, scaling="quantile")
    yield replace(usual, scaling="standard", gain_spread=1.0 if rows >= _ROWS_FOR_FREE_GAINS else 0.0)
    yield from (replace(usual, embedding=name) for name in others)
    if request.family is None:
        return
    if request.prefer == "small" or request.max_gates:
        yield from (
            replace(usual, scaling="quantile", columns=few) for few in (_FEW_COLUMNS, _FEWEST_COLUMNS)
        )
    if not native:
        yield replace(usual, kernel="projected", scaling="quantile", support_vectors=None)
    if not request.embedding:
        few = replace(usual, columns=_FEW_COLUMNS)
        yield replace(few, embedding="zz", qubits=max(request.least_qubits, 2))
        plugins = (
            name
            for name in registry.embeddings.names()
            if registry.embeddings.origin(name) != registry.BUILT_IN
        )
        yield from (replace(few, embedding=name) for name in plugins)


def _within_limits(
    design: KernelDesign, problem: Problem, request: Request, backend: Backend
) -> Prospect | None:
    """On no more qubits, and with no more support vectors, than the limits allow."""
    data = problem.data
    design = design.fitted_to(data.fitter.available, len(data))
    assert design.qubits
    design = replace(design, qubits=min(design.qubits, request.max_qubits or design.qubits))
    assert design.support_vectors

    def sized(count: int) -> Prospect | None:
        candidate = KernelCandidate(replace(design, support_vectors=count))
        model = candidate.untrained(data, problem.task)
        if model.qubits > min(backend.max_qubits, request.max_qubits or backend.max_qubits):
            return None
        size = Size.of(model, backend)
        return Prospect(candidate, size.per_row, size=size)

    whole = prospect = sized(design.support_vectors)
    if whole and not request.affords(whole.per_row):
        count = int(design.support_vectors * request.affordable_share(whole.per_row) + 1e-9)
        prospect = sized(count) if count else None
    fits = (
        prospect
        and request.affords(prospect.per_row)
        and request.wants(prospect.candidate.design, prospect.per_row)
    )
    return prospect if fits else None
