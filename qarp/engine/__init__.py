"""The native simulator, exact or noisy: gates as real arithmetic on sixteen rows at a time."""
