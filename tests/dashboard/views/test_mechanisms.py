"""A second model beside the first, and the mechanisms in the views."""

import pytest

import nhmodel as nh
from tests.dashboard.waiting import go, opened, reported
from tests.reference import paper


def typed(session, name, value):
    view = session.pane.view
    setattr(view.values, f"value_{[parameter.name for parameter in view._declared].index(name)}", value)
    return view.chosen_model


def test_therapy_opens_on_the_papers_patient_with_synthesis_beside_it(session):
    report = reported(session, view="therapy")
    assert paper.OPENING_ANSWER in report.answer and "Only synthesis agrees" in report.answer
    assert "Under synthesis, with 0 nodes and grade 2," in report.answer
    assert not report.warnings


@pytest.mark.parametrize("view", ["therapy", "survival", "latent"])
def test_each_control_reaches_synthesis_and_each_model_has_its_own_carryover(session, view):
    hers = {"x_nodes": 6, "x_grade": 3, "x_since_2000": 0, "drug": "aromatase inhibitor", "chemotherapy": 1}
    her = nh.Patient(20, None, [(0, 5, "AI")], {"nodes": 6, "grade": 3, "since_2000": 0}, True)
    predict = nh.predict_latent if view == "latent" else nh.predict
    for fields, carryover in (({}, True), ({"carryover": 1}, True), ({"beside_carryover": 0}, False)):
        report = reported(session, view=view, **hers, **fields)
        assert (
            f"{predict(nh.load_model('synthesis'), her, [10], carryover=carryover).iloc[0, 1]:.1%}"
            in report.answer
        )
        assert ("Carryover: on" in report.inputs["For stockholm (reconstructed)"]) == ("carryover" in fields)


@pytest.mark.parametrize("view", ["therapy", "survival", "latent"])
def test_synthesis_stands_alone_when_chosen_and_goes_with_its_controls(session, view):
    assert len(reported(session, view=view, model="synthesis").labels) == 1
    assert not {"history", "beside_carryover", "carryover_strength"} & set(session.scenario.fields)
    assert "synthesis" not in reported(session, view=view, model="stockholm", beside="none").answer
    assert not {"drug", "chemotherapy", "x_nodes"} & set(session.scenario.fields)


@pytest.mark.parametrize("view", ["survival", "latent"])
def test_synthesis_is_not_drawn_for_er_negative_cancer(session, view):
    report = reported(session, view=view, model="metabric", x_er=0)
    assert "synthesis" not in report.answer and "ER-positive cancer only" in report.warnings[0]


def test_a_mechanism_is_added_edited_and_removed_in_parameters():
    session = opened("view=parameters")
    assert typed(session, "dormant_ratio", 2)["waking_rate"] == 0.1
    assert typed(session, "waking_rate", 0.3)["waking_rate"] == 0.3
    go(session, "latent")
    assert "of a dormant one" in session.pane.report.answer.split("\n")[1]
    go(session, "parameters")
    typed(session, "dormant_ratio", 0)
    assert session.pane.view.model == "stockholm"
    session.open({"view": "parameters", "model": "synthesis"})
    typed(session, "waking_rate", 0.3)
    assert "waking_rate" not in typed(session, "dormant_ratio", 0).declared
    assert "Dormant for each growing is 0, not 1.5" in session.pane.report.answer
    session.close()


@pytest.mark.parametrize(
    ("model", "name", "value", "rule"),
    [
        ("stockholm", "carryover_slowing", 5, "at most the slowing on therapy"),
        ("stockholm", "chemotherapy_share", 0.5, "whose therapy slows"),
        ("synthesis", "inhibitor_share", 0.2, "at least tamoxifen_share"),
    ],
)
def test_a_value_that_contradicts_another_is_refused(session, model, name, value, rule):
    session.open({"view": "parameters", "model": model})
    assert not typed(session, name, value).edited and rule in session.pane.view.notice


@pytest.mark.parametrize(
    "edit", ["carryover_strength=5", "set.carryover_slowing=5", "set.therapy_slowing=1.05"]
)
def test_no_link_makes_five_years_beat_ten(edit):
    session = opened(f"view=therapy&model=stockholm&beside=none&carryover=1&{edit}")
    session.close()
    assert session.pane.report.data().gain.min() > -1e-6


def test_a_tumours_life_takes_a_size_under_synthesis(session):
    report = reported(session, view="life", model="synthesis", diameter=35, x_nodes=5, chemotherapy=1)
    assert "found at 35.0 mm" in report.answer and report.inputs["Positive nodes"] == "5"
    assert "chemotherapy starts" in report.data().event.tolist() and "interval" not in session.scenario.fields
