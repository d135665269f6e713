"""The native simulator: every gate as plane rotations of real amplitudes, sixteen rows at a time."""
