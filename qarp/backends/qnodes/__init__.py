"""Running circuits through PennyLane, for its own kind and for circuits that the engine can't trace."""
