"""The page of a noise study."""

from qarp.report.charts.noise import charts_of, grouped, sources_charts
from qarp.report.page import Page
from qarp.studies.noise.study import NoiseStudy, paired_error


def page(study: NoiseStudy) -> Page:
    results = grouped(study.results, "study")
    charts = [chart for name in results for chart in charts_of(study, name)]
    charts += sources_charts(study)
    facts = {"study": study, "results": results, "grouped": grouped, "paired_error": paired_error}
    return Page("Noise study", "noise.html", charts, facts)
