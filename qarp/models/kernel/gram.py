"""Gram matrices on any backend, and what is done about their noise."""

from collections.abc import Iterator

import numpy as np

from qarp.backends.base import Backend, Workload
from qarp.backends.native import is_native
from qarp.circuits.elementary import Elementary
from qarp.models.kernel.kernels import Kernel
from qarp.models.kernel.readings import Distances
from qarp.models.model import Part
from qarp.support import limits
from qarp.support.progress import note, track

_ANGLES_AT_ONCE = 2**23
# A chance is measured to within 0.5 / sqrt(shots), so a measured kernel of pure noise spreads nearly this far.
_NOISE_SPREAD = 0.6
# Fewer entries say nothing of a kernel's spread, and more rows nothing more.
_LEAST_ENTRIES, _ENOUGH_ROWS = 6, 100
_ROUNDING = 1e-10
# On a noisy device, about this much of a readout survives, and calibration leaves it off by about this much.
_USUAL_GAIN, _MISFIT = 0.9, 0.01


def gram(kernel: Kernel, backend: Backend, rows: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """Shape (rows, others). That of `rows` with themselves is symmetric and positive semi-definite."""
    limits.check("kernel entries", len(rows) * len(rows if others is None else others), limits.GRAM_ENTRIES)
    if is_native(backend):
        return kernel.gram(rows, others)
    if not kernel.pairwise:
        measured = _from_each_row(kernel, backend, rows, others)
    elif others is None:
        measured = nearest_semidefinite(_among(kernel, backend, rows))
    else:
        measured = _from_pairs(kernel, backend, rows, others, np.ones((len(rows), len(others)), bool))
    some = slice(_ENOUGH_ROWS)
    _note_concentration(
        measured[some, some], kernel.gram(rows[some], None if others is None else others[some]), backend
    )
    return measured


def nearest_semidefinite(matrix: np.ndarray) -> np.ndarray:
    """Without its negative eigenvalues. That can only bring it nearer to the exact Gram matrix."""
    values, vectors = np.linalg.eigh(matrix)
    roots = vectors * np.sqrt(values.clip(0))
    return roots @ roots.T


def readout_variance(backend: Backend, readouts: np.ndarray | float = 0.0) -> np.ndarray:
    """Of these readouts once they are calibrated: from shots, and from what a straight line leaves of gate noise."""
    gain, misfit = (_USUAL_GAIN, _MISFIT) if backend.noisy or backend.remote else (1.0, 0.0)
    return (gain**-2 - np.square(readouts)).clip(0) / (backend.shots or np.inf) + misfit**2


def whitening(among_landmarks: np.ndarray, backend: Backend | None = None) -> np.ndarray:
    """W, such that `kernel(rows, landmarks) @ W` are Nyström features, whose dot products are nearly the kernel.

    Directions that are fainter than rounding, or than the noise of `backend`, are left out, since W would magnify it.
    """
    values, vectors = np.linalg.eigh(among_landmarks)
    noise = len(values) * float(readout_variance(backend)) if backend else 0.0
    kept = values >= min(max(_ROUNDING * values[-1], noise), values[-1])
    return vectors[:, kept] / np.sqrt(values[kept])


def _from_each_row(
    kernel: Kernel, backend: Backend, rows: np.ndarray, others: np.ndarray | None
) -> np.ndarray:
    """Both sides are measured, so that the noise bends them alike."""
    both, parts = rows if others is None else np.vstack([rows, others]), kernel.parts(rows[:1])
    wanted = np.ones((len(both), 1), bool)
    vectors = np.vstack(list(_measured(parts, backend, both, wanted)))
    return Distances(vectors[0 if others is None else len(rows) :], kernel.copies).kernel(
        vectors[: len(rows)]
    )


def _among(kernel: Kernel, backend: Backend, rows: np.ndarray) -> np.ndarray:
    """Each pair is run once, and a row with itself is known to give 1."""
    above = ~np.tri(len(rows), dtype=bool)
    half = _from_pairs(kernel, backend, rows, rows, above) * above
    return half + half.T + np.eye(len(rows))


def _from_pairs(
    kernel: Kernel, backend: Backend, rows: np.ndarray, others: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    reading = kernel.reading(others)
    return np.vstack(
        [reading.kernel(each) for each in _measured(kernel.parts(others), backend, rows, wanted)]
    )


def _measured(
    parts: tuple[Part, ...], backend: Backend, rows: np.ndarray, wanted: np.ndarray
) -> Iterator[np.ndarray]:
    """Readouts, some rows at a time. Only the `wanted` pairs of a row and a set of weights run; others read 0.

    Equal circuits go in one call, which a device that packs lays side by side.
    """
    alike: dict[Elementary, list[int]] = {}
    for position, part in enumerate(parts):
        backend.check_fits(part.circuit)
        alike.setdefault(part.circuit.elementary, []).append(position)
    angles_a_row = wanted.shape[1] * sum(circuit.elementary.slots + 1 for circuit, _ in parts)
    size = max(_ANGLES_AT_ONCE // angles_a_row, 1)
    chunks = [slice(start, start + size) for start in range(0, len(rows), size)]
    workloads = [
        Workload(circuit, len(same) * pairs)
        for chunk in chunks
        if (pairs := int(wanted[chunk].sum()))
        for circuit, same in alike.items()
    ]
    with backend.reserve(workloads), track(f"Measuring the kernel on {backend.name}", len(chunks)) as advance:
        for chunk in chunks:
            readouts = np.zeros((len(parts), *wanted[chunk].shape))
            for circuit, same in alike.items() if wanted[chunk].any() else ():
                angles = [parts[i].circuit.angles(parts[i].weights, rows[chunk])[wanted[chunk]] for i in same]
                values = backend.run(circuit, np.vstack(angles)).values
                for position, own in zip(same, np.split(values, len(same)), strict=True):
                    readouts[position][wanted[chunk]] = own
            advance(1)
            yield np.hstack(list(readouts))


def _note_concentration(measured: np.ndarray, exact: np.ndarray, backend: Backend) -> None:
    distinct = exact < 1 - _ROUNDING
    if backend.shots is None or distinct.sum() < _LEAST_ENTRIES:
        return
    spread, noise = (
        min(measured[distinct].std(), exact[distinct].std()),
        _NOISE_SPREAD / np.sqrt(backend.shots),
    )
    if spread < noise:
        cure = "a larger bandwidth" if exact[distinct].mean() > 0.5 else "a smaller bandwidth, fewer columns"
        note(
            f"The kernel has concentrated below the shot noise: its entries differ by {spread:.2g}, where "
            f"{backend.shots:,} shots resolve {noise:.2g}. Try {cure} or more shots."
        )
