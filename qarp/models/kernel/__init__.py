"""Quantum kernels, and the family of models that is built on them."""
