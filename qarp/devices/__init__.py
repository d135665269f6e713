"""Devices as plain data: wiring, gates, errors and durations; routing and packing."""
