import pytest

import nhmodel as nh
from nhmodel import colon
from nhmodel.forecast.study import shipped_forecast_study

RESULTS = {
    "programmes": lambda: nh.compare_programmes(nh.load_model("stockholm"), None, nh.Programme(2), 500),
    "colon models": colon.seer_comparison,
    "colon method": lambda: colon.run_state_space(colon.Procedure(paths=20, iterations=1, repeats=2)),
    "forecast study": lambda: shipped_forecast_study("hazards"),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_has_its_report(kind):
    report = RESULTS[kind]().report()
    assert report.answer and report.charts
