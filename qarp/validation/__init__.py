"""Honest scores: how rows are divided, cross-validation, and the classical baselines."""
