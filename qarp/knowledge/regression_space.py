"""The built-in candidates for regression."""

from qarp.circuits.design import Design

_Shapes = dict[tuple[str, int], dict[int, tuple[int, ...]]]

# Standardising keeps a linear effect linear, and quantiles tame skewed columns. Which wins varies by table.
_SCALINGS = ("standard", "quantile")

# An ansatz and its qubits, and the depths to try at each number of columns.
_SHALLOW: _Shapes = {
    ("rx", 1): {2: (2,), 4: (1, 3), 8: (1, 3), 16: (1, 3), 32: (2,), 96: (1,)},
    ("tree", 2): {8: (4,), 32: (4,)},
}
_MIDDLING: _Shapes = {("rx", 1): {2: (6,), 8: (5,)}, ("tree", 2): {4: (6,), 16: (7,)}}

# Each kind of shape with its penalty on the gains. None is the usual one.
_PENALTIES = ((_SHALLOW, None), (_MIDDLING, 3.0))
# A stack's offsets all add up, so each must move more slowly.
_STACKED_RATE = 0.025


def regression_designs() -> list[Design]:
    reuploading = [
        Design("reupload", ansatz, layers, qubits, columns, scaling=scaling, weight_decay=penalty)
        for shapes, penalty in _PENALTIES
        for (ansatz, qubits), sizes in shapes.items()
        for columns, depths in sizes.items()
        for layers in depths
        for scaling in _SCALINGS
    ]
    # Nearly linear models, for few rows or much noise.
    plain = [
        Design("stacked", "tree", 1, 1, columns, scaling=scaling, learning_rate=_STACKED_RATE)
        for columns in (1, 4, 32)
        for scaling in _SCALINGS
    ]
    others = [
        *(Design("reupload", "rx", 2, 1, 16, scaling=scaling, weight_decay=35.0) for scaling in _SCALINGS),
        *(Design("reupload", "rx", 2, 1, 32, scaling=scaling, weight_decay=3.0) for scaling in _SCALINGS),
        Design("reupload", "rx", 2, 1, 8, "pca", "standard", weight_decay=0.5),
        Design("reupload", "rx", 6, 1, 4, scaling="standard", weight_decay=0.3),
        # For large, smooth tables.
        Design("reupload", "rx", 14, 1, 8, scaling="standard", weight_decay=1.0),
        Design("reupload", "strongly-entangling", 10, 3, 12, scaling="quantile", weight_decay=1.0),
    ]
    return [*reuploading, *plain, *others]
