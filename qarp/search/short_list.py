"""Which candidates are worth training, within what the user and the device allow."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from qarp.backends.base import Backend
from qarp.backends.native import is_native
from qarp.backends.reach import is_trainable
from qarp.circuits.design import Design
from qarp.knowledge import space
from qarp.models.kernel.candidate import KernelCandidate
from qarp.models.variational.candidate import VariationalCandidate
from qarp.search.forecast import Forecast
from qarp.search.prospects import Prospect, most_promising
from qarp.search.request import Request
from qarp.support.errors import InputError

# With fewer known circuits of the kind that the user asks for, some untried sizes of it are raced too.
_ENOUGH_KNOWN = 4
# A circuit up to this many times past the limits is worth shrinking to fit them.
_SHRINKABLE = 6
# With a time budget, the list goes on with this many of the next best.
_MOST_RESERVES = 60
# A circuit that is raced only for contrast should be a fair rival, and not slow the race for little gain.
_CONTRAST_PRICE = 2e-5


@dataclass(frozen=True)
class ShortList:
    """`known` circuits have a prediction, best guess first, and `unknown` ones can only be raced.

    The others may be past the limits: `to_shrink` could come within them, and `contrasts` make sure that
    both an entangled and an unentangled circuit are tried. `reserves` are for time to spare.
    """

    known: list[Prospect]
    unknown: list[Prospect]
    to_shrink: list[Prospect]
    contrasts: list[Prospect]
    reserves: list[Prospect]


class _Screen:
    """Routing and the trial run are slow, so a prospect gets them only once it is wanted."""

    def __init__(self, backend: Backend, outputs: int) -> None:
        self._backend, self._outputs = backend, outputs
        self._checked: dict[Prospect, Prospect | None] = {}

    def checked(self, prospect: Prospect) -> Prospect | None:
        """With its gates as routed, or None if it can't run or learn."""
        if prospect not in self._checked:
            circuit, backend = prospect.candidate.design.circuit(), self._backend
            usable = circuit.qubits <= backend.max_qubits and is_trainable(circuit)
            routed = prospect
            if usable and not is_native(backend):
                routed = replace(
                    prospect, per_row=backend.routed_counts(circuit.elementary).times(self._outputs)
                )
            self._checked[prospect] = routed if usable else None
        return self._checked[prospect]

    def picked(
        self,
        pool: list[Prospect],
        pick: Callable[[list[Prospect]], list[Prospect]],
        fits: Callable[[Prospect], bool],
    ) -> list[Prospect]:
        """What `pick` takes from `pool`, once all that turn out not to fit are gone from it."""
        pool = [prospect for prospect in pool if fits(prospect)]
        while pool:
            wanted = {prospect: self.checked(prospect) for prospect in pick(pool)}
            rejected = [prospect for prospect, ready in wanted.items() if not (ready and fits(ready))]
            if not rejected:
                return [ready for ready in wanted.values() if ready]
            pool = [prospect for prospect in pool if prospect not in rejected]
        return []


def _best(count: int, price: float = 0.0) -> Callable[[list[Prospect]], list[Prospect]]:
    return lambda pool: sorted(pool, key=lambda prospect: price * prospect.per_row.gates - prospect.gap)[
        :count
    ]


def _untried(designs: Iterable[Design], forecast: Forecast) -> list[Prospect]:
    known = {prospect.candidate.design for prospect in forecast.known}
    fitted = dict.fromkeys(space.fit_designs(list(designs), forecast.available).values())
    return [
        Prospect(VariationalCandidate(d), d.gate_counts().times(forecast.outputs))
        for d in fitted
        if d not in known
    ]


def short_list(
    forecast: Forecast, request: Request, backend: Backend, tolerance: float, kernels: list[Prospect]
) -> ShortList:
    if request.family == KernelCandidate.family:
        if not kernels:
            raise InputError(f"no kernel machine fits these limits on {backend.name}; raise them")
        return ShortList([], kernels, [], [], [])
    screen = _Screen(backend, forecast.outputs)

    def within(slack: int) -> Callable[[Prospect], bool]:
        return lambda each: (
            request.wants(each.candidate.design, each.per_row) and request.affords(each.per_row, slack)
        )

    thorough = request.prefer == "accurate"
    known = screen.picked(forecast.known, lambda pool: most_promising(pool, tolerance, thorough), within(1))
    designs = forecast.unknown_plugins
    if sum(request.wants(each.candidate.design, each.per_row) for each in forecast.known) < _ENOUGH_KNOWN:
        designs += space.sizes_of(request.embedding, request.ansatz, request.least_qubits)
    designs = [request.widened(design, forecast.available) for design in designs]
    unknown = screen.picked(_untried(designs, forecast), list, within(_SHRINKABLE)) + kernels
    if not request.verify:
        if not known:
            hint = (
                "raise them"
                if not unknown
                else "only a race can judge circuits that the knowledge base lacks"
            )
            raise InputError(f"no circuit fits these limits on {backend.name}; {hint}")
        return ShortList(known, unknown, [], [], [])

    too_large = [each for each in forecast.known if not request.affords(each.per_row)]
    to_shrink = screen.picked(too_large, _best(1), within(_SHRINKABLE))
    if not (listed := [*known, *unknown, *to_shrink]):
        raise InputError(f"no circuit fits these limits on {backend.name}; raise them")
    contrasts = []
    for entangled in {True, False} - {each.per_row.two_qubit_gates > 0 for each in listed}:
        of_that_kind = [each for each in forecast.known if (each.per_row.two_qubit_gates > 0) == entangled]
        contrasts += screen.picked(of_that_kind, _best(1, _CONTRAST_PRICE), lambda each: True)
    reserves = []
    if request.time_budget is not None:
        taken = {each.candidate for each in [*listed, *contrasts]}
        reserves = _best(_MOST_RESERVES)(
            [each for each in forecast.known if within(1)(each) and each.candidate not in taken]
        )
    return ShortList(
        known,
        unknown,
        to_shrink,
        contrasts,
        [each for each in reserves if (each.candidate.design.qubits or 1) <= backend.max_qubits],
    )
