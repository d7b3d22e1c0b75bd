"""The forecast views without a browser: what may leave a visitor, and what follows her."""

import pytest
from pytest import approx

import nhmodel as nh
from dashboard.jobs import jobs
from nhmodel.forecast.patient import parse_scans
from nhmodel.report.forecast.patient import forecast_report
from nhmodel.report.parts.chart import Line
from nhmodel.tables.export import csv_text
from nhmodel.tables.source import Upload
from tests.dashboard.waiting import downloaded, go, opened, reloaded, reported, shown


def forecast():
    session = opened("view=forecast")
    return session, session.pane.view


def test_a_patients_scans_stay_out_of_the_address():
    session, view = forecast()
    before = session.scenario.query
    view.param.update(scans="0:111 7:99", unit="mm")
    view.weeks_since = 13
    assert "From 2 scans" in view.report().answer and "alive at week 20" in view.report().answer
    assert session.scenario.query == before
    assert "Scans: a made-up example" not in view.report().labels
    assert "Scans: a made-up example" in forecast()[1].report().labels


def test_a_tiny_chance_is_not_shown_as_none():
    _, view = forecast()
    view.param.update(median_weeks=4, shape=3)
    assert "at week 36 is under 1%." in view.report().answer


def test_the_default_link_follows_a_regrowing_tumour():
    session, view = forecast()
    view.scans = "0:14 8:9.5 24:11 48:20"
    assert "is regrowing, so survival is linked to" in shown(session)


def test_one_scan_hides_the_slider():
    _, view = forecast()
    view.scans = "0:10"
    assert "scans_used" in view.hidden() and view.report().answer.startswith("From 1 scan,")


def test_what_was_set_for_one_patient_goes_with_her():
    session, view = forecast()
    opening = shown(session)
    view.param.update(scans_used=2, weeks_since=9)
    view.scans = "0:10 6:9 12:8 18:8 24:9 36:9 48:9"  # at the same weeks
    assert (view.scans_used, view.weeks_since) == (7, 0)
    view.weeks_since = 4
    session.act("reset")
    assert shown(session) == opening


def test_a_trials_fit_is_hers_outlasts_its_file_and_forecasts_by_the_saved_link():
    session = opened("view=forecast-trial")
    view, shared = session.pane.view, set(jobs._SHARED)
    view.scans = Upload(
        "ours.csv", csv_text(nh.simulate_trial(nh.load_parameter_set(), 40).to_frame()).encode()
    )
    view.param.update(links=["ratio", "size"], population="paper", method="ipp")
    assert "press Fit" in reported(session).answer
    view.fit = True
    assert "kept from Krishnan" in reported(session).inputs["Population"]
    assert set(jobs._SHARED) == shared and view.param.shown.objects == ["best", "ratio", "size"]
    view.shown = "size"
    [(key, fitted)] = session.workspace.fits.items()
    assert fitted.to_json() == downloaded(session, "Parameter set")

    view.method = "pppd"
    assert "press Fit" in reported(session).answer
    session = reloaded(session)
    assert "Give the file again" in shown(session) and downloaded(session, "Example file")
    session.act("reset")
    assert "200 patients" in shown(session)
    patient = go(session, "forecast")
    patient.parameters = key
    by_size = nh.forecast_patient(fitted, parse_scans(patient.scans), "size", scans_used=3)
    assert patient.report().data().equals(forecast_report(by_size).data())
    assert patient.param.link.objects == ["usual", "size", "ratio"]


def test_the_study_stands_beside_the_published_figures_and_no_scans(session):
    report = reported(session, view="forecast-study", cohorts=1, patients=200)
    assert "With no scans at all" in report.answer
    table = next(block for block in report.blocks if block.title == "Beside the published figures")
    assert [column[0] for column in table.columns.values()][:3] == [
        *("Week-6 size ratio: within 80–125%", "Week 6, dropout", "91")
    ]
    drawn = {mark.label for chart in report.charts for mark in chart.marks if isinstance(mark, Line)}
    assert {"No scans", "Dropout", "No dropout, pretreatment scan"} <= drawn


def test_a_size_past_any_body_gets_no_figure():
    _, view = forecast()
    view.scans = "0:5 6:9 12:15"
    assert view.report().blocks[2].columns["True size"][-1] == "over 100 cm"


def test_a_tie_between_links_is_named(session):
    session.open({"view": "forecast-trial"})
    session.pane.view.param.update(links=["ratio", "growth-rate", "time-to-growth"], fit=True)
    tie = reported(session).answer.partition("cannot tell it from")[2].partition(".")[0]
    assert tie and "time to growth" not in tie


def test_a_trials_columns_are_asked_for_and_stay_out_of_the_address():
    trial = nh.simulate_trial(nh.load_parameter_set(), 40).to_frame()
    table = trial.assign(size_cm=10 * trial.size_cm, died=trial.died.astype(int) + 1)
    file = Upload("ours.csv", csv_text(table.rename(columns={"size_cm": "SUMDIAM"})).encode())
    session = opened("view=forecast-trial")
    session.pane.view.scans = file
    for key, answer in (
        ("scans/size", "SUMDIAM"),
        ("scans/size/unit", "mm"),
        ("survival/died/codes/1", "Alive"),
        ("survival/died/codes/2", "Died"),
    ):
        assert "leave questions open" in shown(session)
        session.pane.view.picker.enter(f"{key}question", answer)
    answer = reported(session).answer
    assert f"{trial.groupby('id').died.max().sum()} deaths" in answer
    assert "SUMDIAM" not in session.scenario.query
    mapped = nh.read_trial(file, mapping=(saved := Upload("m.json", downloaded(session, "Mapping").encode())))
    assert sorted(mapped.to_frame().size_cm) == approx(sorted(trial.size_cm))

    session = reloaded(session)
    session.pane.view.scans = file
    assert reported(session).answer == answer
    session.pane.view.scans = Upload("other.csv", csv_text(trial).encode())
    assert reported(session).answer == answer and not session.pane.view.columns

    for order in (("scans", "survival", "mapping"), ("mapping", "scans", "survival")):
        session = opened("view=forecast-trial")
        for name in order:
            setattr(session.pane.view, name, saved if name == "mapping" else file)
        assert reported(session).answer == answer
    session = reloaded(session)
    session.pane.view.param.update(scans=file, survival=file)
    assert reported(session).answer == answer
    session.pane.view.mapping = Upload("m.json", b'{"format": 1, "scans": {"weight": "W"}}')
    assert "scans has no field" in shown(session)


@pytest.mark.parametrize("link", ["forecast-study", "forecast-study&part=hazards", "colon-state-space"])
def test_a_shipped_study_opens_with_no_job(link):
    session = opened(f"view={link}")
    assert session.pane.report.charts and not session.workspace.jobs._requests
