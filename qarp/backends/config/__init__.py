"""Profiles: reading backends.yaml, checking its keys, and building the backend that a name stands for."""
