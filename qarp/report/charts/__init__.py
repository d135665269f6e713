"""Each chart, written once for reports, notebooks and `.plot()`."""
