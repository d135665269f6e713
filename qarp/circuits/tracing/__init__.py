"""PennyLane code to a Program, and what stands in where it can't be traced."""
