"""Numbers as messages, tables and reports write them."""

_MODELS = {"majority": "majority class", "rbf_svm": "RBF SVM", "roc_auc": "ROC AUC", "f1": "F1", "mcc": "MCC"}


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def with_error(value: float | None, error: float | None = None, digits: int = 3) -> str:
    if value is None:
        return "-"
    return f"{value:.{digits}f}" + ("" if error is None else f" ± {error:.{digits}f}")


def in_words(name: str) -> str:
    """A baseline's or a metric's identifier."""
    return _MODELS.get(name, name.replace("_", " "))
