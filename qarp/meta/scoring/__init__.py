"""Circuits and baselines scored on a table's held-out rows."""
