"""Features to a complexity profile."""
