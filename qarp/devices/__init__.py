"""Devices as plain data, and the fitting of circuits to them."""
