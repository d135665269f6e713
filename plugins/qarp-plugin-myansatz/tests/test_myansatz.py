import qarp_plugin_myansatz

from qarp.testing import check_plugin


def test_it_keeps_the_contract_and_runs_on_the_fast_engine():
    reports = check_plugin(qarp_plugin_myansatz)
    assert all(report.facts["traced"] for report in reports if report.kind == "ansatz")
