"""Files to a validated table to features."""
