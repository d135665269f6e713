"""A Program, weights and rows to expectation values."""
