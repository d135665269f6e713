"""Numbers as messages, tables and reports write them."""

_MODELS = {
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "svr": "SVR",
    "majority": "majority class",
    "rbf_svm": "RBF SVM",
    "roc_auc": "ROC AUC",
    "f1": "F1",
    "mcc": "MCC",
}


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def with_error(value: float | None, error: float | None = None, digits: int = 3) -> str:
    if value is None:
        return "-"
    # An error in the target's units can be of any size.
    size = max(abs(value), error or 0)
    style = ".3g" if 0 < size < 10**-digits or size >= 1e9 else ",.0f" if size >= 1000 else f".{digits}f"
    return f"{value:{style}}" + ("" if error is None else f" ± {error:{style}}")


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def in_words(name: str) -> str:
    """A baseline's or a metric's identifier."""
    return _MODELS.get(name, name.replace("_", " "))
