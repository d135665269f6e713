"""Measures a model's readouts with as few executions as its answers need, and calibrates each place."""
