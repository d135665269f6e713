"""The page of a noise study."""

from qarp.report.charts.noise import charts_of, grouped
from qarp.report.page import Page
from qarp.studies.noise import NoiseStudy


def page(study: NoiseStudy) -> Page:
    results = grouped(study.results, "study")
    charts = [chart for name in results for chart in charts_of(study, name)]
    facts = {"study": study, "results": results, "grouped": grouped}
    return Page("Noise study", "noise.html", charts, facts)
