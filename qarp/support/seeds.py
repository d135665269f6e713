"""`random_state`, in the forms that scikit-learn users pass, as one seed."""

import numpy as np

from qarp.support import limits

RandomState = int | np.random.RandomState | np.random.Generator | None

_LARGEST = 2**32 - 1


def as_seed(random_state: RandomState) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(_LARGEST))
    return limits.whole_number("random_state", random_state, _LARGEST, least=0)
