"""Plots and HTML reports. `recommendation`, `noise` and `profile` each turn one kind of result into a `Page`."""
