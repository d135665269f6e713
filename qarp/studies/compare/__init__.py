"""Circuits against each other, and against classical models, across tables."""
