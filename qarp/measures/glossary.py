"""Each measure's group and meaning. A higher value means a harder table."""

from qarp.measures.selection import MEANINGS

GLOSSARY: dict[str, tuple[str, str]] = {
    "F1": ("overlap", "how poorly the best single column separates the class means"),
    "F1v": ("overlap", "how poorly the best direction separates the class means"),
    "F2": ("overlap", "the volume of the box in which the classes' ranges overlap"),
    "F3": ("overlap", "the share of rows that the best single column leaves undecided"),
    "F4": ("overlap", "the share of rows that all columns, used in turn, leave undecided"),
    "L1": ("linearity", "how far on the wrong side a linear classifier's mistakes lie"),
    "L2": ("linearity", "the error of a linear classifier"),
    "L3": ("linearity", "the error of a linear classifier between rows of one class"),
    "N1": ("neighbourhood", "the share of rows on a border between classes"),
    "N2": ("neighbourhood", "how far rows are from their own class, relative to other classes"),
    "N3": ("neighbourhood", "the share of rows whose nearest row has another class"),
    "N4": ("neighbourhood", "the nearest-neighbour error between rows of one class"),
    "T1": ("neighbourhood", "the one-class spheres needed to cover the table, per row"),
    "LSC": ("neighbourhood", "how few rows are nearer to a row than any other class is"),
    "Density": ("network", "how sparse the links between near rows of one class are"),
    "ClsCoef": ("network", "how seldom two neighbours of a row are linked to each other"),
    "Hubs": ("network", "how few rows belong to the best-connected cluster"),
    "T2": ("dimensionality", "columns per row"),
    "T3": ("dimensionality", "principal components per row"),
    "T4": ("dimensionality", "principal components per column"),
    "C1": ("balance", "how uneven the class sizes are, by entropy"),
    "C2": ("balance", "how uneven the class sizes are, by their ratios"),
}

# Higher is harder here too, apart from C1, C2 and T2.
REGRESSION_GLOSSARY: dict[str, tuple[str, str]] = {
    "C1": ("correlation", "the strongest rank correlation of a column with the target"),
    "C2": ("correlation", "the mean rank correlation of the columns with the target"),
    "C3": ("correlation", "the share of rows that must go until one column correlates highly"),
    "C4": ("correlation", "the share of rows that all columns, used in turn, leave unexplained"),
    "L1": ("linearity", "the mean absolute error of a linear model"),
    "L2": ("linearity", "the mean squared error of a linear model"),
    "S1": ("smoothness", "how much the target differs between linked neighbours"),
    "S2": ("smoothness", "how far apart rows with similar targets are"),
    "S3": ("smoothness", "the squared error of the nearest neighbour"),
    "L3": ("geometry", "a linear model's squared error between rows with similar targets"),
    "S4": ("geometry", "the nearest neighbour's squared error between rows with similar targets"),
    "T2": ("geometry", "rows per column"),
}

_SELECTION_GLOSSARY = {name: ("column selection", meaning) for name, meaning in MEANINGS.items()}


def glossary_for(task: str) -> dict[str, tuple[str, str]]:
    """Of the built-in measures. The two tasks' sets use some of the same names."""
    return (REGRESSION_GLOSSARY if task == "regression" else GLOSSARY) | _SELECTION_GLOSSARY
