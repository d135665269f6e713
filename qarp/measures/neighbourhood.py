"""What lies near each row: N1 to N4, T1 and LSC. An enemy is a row of another class."""

import numpy as np

from qarp.measures.distances import Gower, by_blocks
from qarp.measures.groups import interpolations
from qarp.support.jit import kernel


def neighbourhood(distances: np.ndarray, y: np.ndarray) -> dict[str, float]:
    rows = len(y)
    blocks = by_blocks(lambda block: _survey(distances[block], y[block], y), rows)
    to_friend, to_enemy, enemy, error, nearer = map(np.concatenate, zip(*blocks, strict=True))
    friends, enemies = to_friend[np.isfinite(to_friend)].sum(), to_enemy.sum()
    radii = _radii(enemy, to_enemy)
    return {
        "N1": _borderline(distances, y),
        "N2": friends / (friends + enemies) if friends + enemies > 0 else 0.5,
        "N3": error.mean(),
        "T1": _count_spheres(distances, radii, np.zeros(rows, np.int64)) / rows,
        "LSC": 1 - (nearer.sum() + rows) / rows**2,
    }


def n4(gower: Gower, y: np.ndarray, seed: int) -> float:
    first, second, share = interpolations(y, np.random.default_rng(seed))

    def errors(block: slice) -> np.ndarray:
        start, end = gower.points(first[block]), gower.points(second[block])
        return _survey(gower.to(start + share[block, None] * (end - start)), y[first[block]], y)[3]

    return float(np.concatenate(by_blocks(errors, len(share))).mean())


def _survey(distances: np.ndarray, own: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """For points of classes `own`: distance to a friend, to an enemy, that enemy, 1-NN error, nearer rows."""
    to_friend, to_enemy, enemy, nearer = np.empty((4, len(own)), np.int64)
    error = np.empty(len(own))
    # Non-negative floats sort like their bits, and the minimum of integers vectorises.
    _scan(distances.view(np.int64), own, y, to_friend, to_enemy, enemy, error, nearer)
    return to_friend.view(float), to_enemy.view(float), enemy, error, nearer


_FAR = int(np.array(np.inf).view(np.int64))


@kernel
def _scan(
    distances: np.ndarray,
    own: np.ndarray,
    y: np.ndarray,
    to_friend: np.ndarray,
    to_enemy: np.ndarray,
    enemy: np.ndarray,
    error: np.ndarray,
    nearer: np.ndarray,
) -> None:
    for i in range(len(own)):
        label, friend_gap, enemy_gap = own[i], _FAR, _FAR
        for j in range(len(y)):
            distance, friendly = distances[i, j], y[j] == label
            friend_gap = min(friend_gap, distance if friendly else _FAR)
            enemy_gap = min(enemy_gap, _FAR if friendly else distance)
        first, inside, tied, tied_enemies = len(y), 0, 0, 0
        for j in range(len(y)):
            level = distances[i, j] == enemy_gap
            hostile = level & (y[j] != label)
            inside += distances[i, j] < enemy_gap
            tied += level
            tied_enemies += hostile
            first = min(first, j if hostile else len(y))
        to_friend[i], to_enemy[i], enemy[i], nearer[i] = friend_gap, enemy_gap, first, inside
        # Equally near rows share the vote.
        error[i] = 0.0 if inside else tied_enemies / tied


def spanning_tree(distances: np.ndarray) -> np.ndarray:
    """Each row's parent in the minimum spanning tree. Row 0 is its own."""
    parent = np.zeros(len(distances), np.int64)
    _grow_tree(distances.view(np.int64), np.full(len(distances), _FAR, np.int64), parent)
    return parent


def _borderline(distances: np.ndarray, y: np.ndarray) -> float:
    parent = spanning_tree(distances)
    border = y != y[parent]
    border[parent[border]] = True
    return float(border.mean())


@kernel
def _grow_tree(distances: np.ndarray, gap: np.ndarray, parent: np.ndarray) -> None:
    """Prim's minimum spanning tree. A row in the tree has a gap of -1."""
    newest = 0
    for _ in range(len(gap) - 1):
        gap[newest], least = -1, _FAR
        for j in range(len(gap)):
            distance, known = distances[newest, j], gap[j]
            parent[j] = newest if distance < known else parent[j]
            known = min(known, distance)
            gap[j] = known
            least = min(least, _FAR if known < 0 else known)
        newest = len(gap)
        for j in range(len(gap)):
            newest = min(newest, j if gap[j] == least else len(gap))


def _radii(enemy: np.ndarray, to_enemy: np.ndarray) -> np.ndarray:
    """Each row's sphere touches its nearest enemy's. Every chain of nearest enemies ends in a mutual pair."""
    radii = np.where(enemy[enemy] == np.arange(len(enemy)), to_enemy / 2, np.nan)
    while (waiting := np.flatnonzero(np.isnan(radii))).size:
        radii[waiting] = to_enemy[waiting] - radii[enemy[waiting]]
    return radii


@kernel
def _count_spheres(distances: np.ndarray, radii: np.ndarray, gain: np.ndarray) -> int:
    """Greedy cover. `gain` counts the uncovered rows in each sphere, and is negative for a covered row."""
    rows = len(radii)
    for i in range(rows):
        inside = 0
        for j in range(rows):
            inside += distances[i, j] < radii[i]
        gain[i] = inside
    spheres = 0
    while True:
        most, centre = -1, 0
        for i in range(rows):
            most = max(most, gain[i])
        if most < 0:
            return spheres
        while gain[centre] != most:
            centre += 1
        spheres += 1
        for j in range(rows):
            if gain[j] >= 0 and (j == centre or distances[centre, j] < radii[centre]):
                gain[j] = -1
                for i in range(rows):
                    gain[i] -= distances[j, i] < radii[i]
