"""From a table's measures to predicted scores, with nothing trained."""
