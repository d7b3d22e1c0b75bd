import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nhmodel as nh
from nhmodel.breast.studies import departures, published
from nhmodel.breast.studies.kinds import KINDS, paper_truth
from nhmodel.breast.studies.results import Study
from nhmodel.report.parts.content import Table
from nhmodel.report.studies.study import study_report

TRUTH = paper_truth()
UNSCREENED = KINDS["misspecification"].design
DEPARTURES = departures.departures(TRUTH)


def test_the_shipped_study_meets_its_aims_beside_the_paper():
    study = nh.load_study("recovery")
    table = study.summary()
    assert (study.replicates, study.patients, study.failed) == (300, 1500, 0)
    assert table.truth.round(3).tolist() == list(published.TABLE_2["truth"])
    assert table.coverage.between(0.92, 0.98).all()
    assert table.model_se.to_numpy() == pytest.approx(published.TABLE_2["model_se"], rel=0.15)
    report = study_report(study)
    assert "Simulated" in report.labels[0] and "15% coverage for β1" in report.answer
    assert "onset model differs" in report.blocks[-1].paragraphs[0]


@pytest.mark.parametrize("kind", KINDS)
def test_each_shipped_study_is_what_the_code_gives_now(kind):
    """If this fails, run scripts/make_studies.py, and update docs/evidence.md."""
    shipped, fresh = nh.load_study(kind), nh.run_study(kind, replicates=2, workers=1)
    assert (shipped.replicates, shipped.design, shipped.patients) == (300, fresh.design, fresh.patients)
    both = fresh.estimates().merge(shipped.estimates(), on=["scenario", "replicate", "quantity"])
    assert len(both) == len(fresh.estimates()) > 0
    assert both.truth_x.to_numpy() == pytest.approx(both.truth_y.to_numpy())
    assert (abs(both.estimate_x - both.estimate_y) < 0.05 * both.std_error_y).all()
    assert both.std_error_x.to_numpy() == pytest.approx(both.std_error_y.to_numpy(), rel=0.02)
    assert study_report(shipped).charts


@pytest.mark.parametrize("departure", DEPARTURES, ids=lambda departure: departure.name)
def test_a_scenario_s_truth_matches_a_large_cohort_drawn_from_it(departure):
    cohort = departures.simulate_departure(departure, TRUTH, 250_000, UNSCREENED, np.random.default_rng(1))
    for item in departures.true_predictions(departure, TRUTH):
        near = abs(np.log(cohort.diameter_mm / (item.diameter_mm or 1))) < 0.06
        draws = {
            "larger": cohort.diameter_mm > (item.diameter_mm or 0),
            "detected": cohort.found_at_diagnosis[near],
            "metastasis_free": cohort.followup_years[near & ~cohort.found_at_diagnosis] >= (item.years or 0),
        }.get(item.name)
        if draws is not None:
            assert abs(draws.mean() - item.truth) < 4 * np.sqrt(item.truth * (1 - item.truth) / len(draws)), (
                item
            )


def test_with_no_departure_the_truth_is_the_model_s_own_prediction():
    for departure in DEPARTURES[:2]:
        truth = [item.truth for item in departures.true_predictions(departure, TRUTH)]
        assert departures.predictions(TRUTH)[0] == pytest.approx(truth, abs=1e-4)


def test_the_scenarios_have_the_stated_growth_rates_and_mark_what_is_assumed():
    scores = np.random.default_rng(1).standard_normal((2, 100_000))
    for departure in DEPARTURES:
        for rates in departure.inverse_rates(TRUTH, *scores):
            assert (rates.mean(), rates.var()) == pytest.approx((2.5 / 4.5, 2.5 / 4.5**2), rel=0.03)
    primary, metastasis = (rates.argsort().argsort() for rates in DEPARTURES[3].inverse_rates(TRUTH, *scores))
    assert np.corrcoef(primary, metastasis)[0, 1] == pytest.approx(6 / np.pi * np.arcsin(0.75 / 2), abs=0.005)
    assert ["(assumed)" in departure.name for departure in DEPARTURES] == [False] * 4 + [True] * 2


def test_failed_fits_are_counted_and_explained(cahres):
    rare = cahres.edit(seeding_scale=2e-9)
    study = nh.run_study("recovery", replicates=6, patients=60, model=rare, workers=1)
    assert 0 < study.failed == study.summary().failed[0] == 6 - study.summary().fits[0]
    assert "has a metastasis" in " ".join(study_report(study).blocks[-1].items)
    none = nh.run_study("misspecification", 2, 50, model=cahres.edit(seeding_scale=1e-15), workers=1)
    assert none.failed == 12 and "Too few are left" in study_report(none).answer
    assert Study.from_json(none.to_json().encode()) == none


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "recover"}, "Choose from recovery"),
        ({"replicates": 1}, "number of replicates"),
        ({"seeding_variance": 2}, "Only the misspecification study"),
        ({"kind": "misspecification", "correlations": [1.5]}, "growth correlation is 1.5"),
        ({"kind": "misspecification", "design": nh.Design()}, "needs a design"),
        ({"kind": "therapy-screened", "model": TRUTH}, "no therapy effect"),
        ({"model": replace(TRUTH, takes_screening=False)}, "nothing of detection"),
    ],
)
def test_bad_settings_are_refused_before_anything_runs(arguments, message):
    with pytest.raises(nh.InputError, match=message):
        nh.run_study(**arguments)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda fields: fields.pop("format"), "not a study file"),
        (lambda fields: fields.update(format=99), "Upgrade"),
        (lambda fields: fields.update(replicates=301), "one fit or one failure"),
        (lambda fields: fields.update(scenarios=[]), "number of scenarios"),
        (lambda fields: fields["scenarios"][0]["fits"]["7"][0].pop(), "for each quantity"),
        (lambda fields: fields["scenarios"][0]["quantities"][0].update(truth=np.nan), "finite"),
    ],
)
def test_a_damaged_study_file_is_named(damage, message):
    fields = json.loads(nh.load_study().to_json())
    damage(fields)
    with pytest.raises(nh.InputError, match=message):
        Study.from_json(json.dumps(fields).encode(), "ours.json")


@pytest.mark.parametrize("kind", KINDS)
def test_the_manual_prints_the_shipped_figures(kind):
    page = (Path(__file__).parents[3] / "docs" / "evidence.md").read_text(encoding="utf-8")
    table = next(block for block in study_report(nh.load_study(kind)).blocks if isinstance(block, Table))
    rows = {name: cells for name, *cells in reversed(list(zip(*table.columns.values(), strict=True)))}
    if kind == "misspecification":
        worst = max((cells[1].split()[0].lstrip("−") for cells in rows.values()), key=float)
        assert f"up to {worst} points" in page
    else:
        coverage = [100 * float(cell.split()[0]) for cell in rows["Coverage"] if cell[0].isdigit()]
        assert f"study {kind}` | {min(coverage):.1f}–{max(coverage):.1f}%" in page


def test_a_headline_error_comes_with_its_monte_carlo_error():
    assert f"(Monte Carlo error {300**-0.5:.2f})" in study_report(nh.load_study("recovery")).answer
    assert "(Monte Carlo error 0.1)" in study_report(nh.load_study("misspecification")).answer


def test_a_study_shows_itself():
    study = nh.load_study("recovery")
    assert study.report().answer.startswith("In 300 simulated cohorts of 1,500 patients")
    assert study.plot("Coverage").axes[0].get_xlabel() == "Intervals that hold the truth (%)"
