"""Names and numbers as a report writes them."""

_MODELS = {"majority": "majority class", "rbf_svm": "RBF SVM"}


def in_words(name: str) -> str:
    """A baseline's or a metric's identifier."""
    return _MODELS.get(name, name.replace("_", " "))
