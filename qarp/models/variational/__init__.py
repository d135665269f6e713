"""Variational circuits and their training."""
