"""The Fit and Parameters views, without a browser."""

import shlex
from dataclasses import replace

import numpy as np
import pytest

import nhmodel as nh
from nhmodel.tables.export import csv_text
from nhmodel.tables.source import Upload
from tests.dashboard.waiting import downloaded, enter, go, opened, reloaded, shown


def field(view, label):
    return next(name for name in view.values.param if view.values.param[name].label.startswith(label))


def test_a_simulated_cohort_is_fitted_used_and_reproduced(session, cli, tmp_path, monkeypatch):
    session.open({"view": "fit", "model": "cahres", "patients": "900", "seed": "5", "with_carryover": "1"})
    view = session.pane.view
    view.simulate_now = True
    assert "Press Fit to estimate 9 parameters from 900 patients" in shown(session)
    view.fit_now = True
    assert "The fit converged" in shown(session)
    fitted = nh.Model.from_json(downloaded(session, "Model file"))

    view.analysis, view.analyse_now = "carryover", True
    shown(session)
    view.use_now = True
    assert "In use in every view" in shown(session)
    therapy = go(session, "therapy")
    assert (therapy.chosen_model, therapy.carryover) == (fitted, True)
    assert go(session, "patient").chosen_model == fitted
    go(session, "fit")
    assert "p_value" in downloaded(session, "Carryover against none (CSV)")

    monkeypatch.chdir(tmp_path)
    for line in view.report().blocks[-1].code.splitlines():
        run = cli(*shlex.split(line)[1:])
    assert run.table.estimate.tolist() == pytest.approx(
        [fitted[name] for name in run.table.parameter], rel=1e-3
    )

    view.estimate = "chosen"
    assert "Nothing is fitted yet" in shown(session)
    assert len(view.free) == 8
    assert "use_now" in view.hidden()
    view.estimate = "default"
    assert not session.pane.waiting
    assert "p_value" in downloaded(session, "Carryover against none (CSV)")


def test_covariates_are_chosen_fitted_and_kept_out_of_the_link(session, cahres):
    drawn = nh.simulate(cahres, 600, seed=1, design=nh.Design(history="unknown", therapy=False))
    table = nh.cohort_table(drawn).assign(**{"<i>secret": np.arange(600) % 4})
    table = table[["diameter_mm", "followup_years", "metastasis", "<i>secret"]]
    session.open({"view": "fit"})
    view = session.pane.view
    view.picker.upload.files = (Upload("ours.csv", csv_text(table).encode()),)
    assert "Say which schedule to assume" in shown(session)
    view.param.update(
        assumed_therapy="none", estimate="chosen", free=["seeding_scale"], seeding=["<i>secret"]
    )
    view.fit_now = True
    assert "2 parameters from 600 patients" in shown(session)
    assert "secret" not in session.scenario.query

    view.analysis, view.powers, view.analyse_now = "k", "x", True
    assert "The analysis gave no result" in shown(session)
    assert "The fit converged" in shown(session)
    view.use_now = True
    assert go(session, "survival").patient().covariates == {"<i>secret": 2}
    assert "secret" not in session.scenario.query and "secret" in session.scenario.link


def test_formulas_and_mechanisms_are_fitted_reproduced_and_taken_up_again(session, cli):
    formulas = "seeding: cr(age, df=2) + nodes; growth: C(grade)"
    session.open({"view": "fit", "model": "cahres", "cohort": "gbsg2", "formulas": formulas})
    view = session.pane.view
    assert "dormancy" in view.hidden()
    view.with_dormancy = True
    view.dormancy = ["er"]
    assert {"Dormancy: er", "Waking rate"} < set(view.report().blocks[0].items)
    view.param.update(with_dormancy=False, with_elimination=True, estimate="chosen", free=["seeding_scale"])
    view.landmark_years = 0.5
    view.fit_now = True
    assert "borrowed from the trials" in shown(session)
    fitted = nh.Model.from_json(downloaded(session, "Model file"))
    assert {"tamoxifen_share", "growth:grade=3", "seeding:cr(age, df=2)[2]"} < set(fitted.declared)
    assert "martingale" in downloaded(session, "Residuals (CSV)")
    [command] = view.report().blocks[-1].code.splitlines()
    table = cli(*shlex.split(command)[1:]).table
    assert table.estimate.tolist() == pytest.approx([fitted[name] for name in table.parameter], rel=1e-3)

    view.model = view.kept
    assert view.formulas == "seeding:cr(age, df=2); growth:C(grade)" and view.seeding == ["nodes"]
    assert view.with_elimination and "Nothing is fitted yet" in shown(session)
    view.with_elimination = False
    assert "Nothing is fitted yet" in shown(session)
    assert "Share sensitive" not in view.report().to_html()
    view.formulas = "seeding: <b>(age)"
    assert "<b>" not in shown(session) and session.pane.error


def test_a_fit_on_a_boundary_says_so_in_the_workspace(session):
    session.open({"view": "fit", "model": "cahres", "patients": "400", "seed": "3", "frailty": "1"})
    view = session.pane.view
    view.param.update(estimate="chosen", simulate_now=True)
    shown(session)
    view.free = ["seeding_scale"]
    view.fit_now = True
    assert "ended on a boundary" in shown(session)
    assert [fit.name for fit in session.workspace.fits.values()] == ["my-fit, at a boundary"]
    assert session.pane.report.labels[0] == "Model: my-fit, at a boundary (fitted to synthetic data)"


def test_synthesis_can_start_a_fit_of_chosen_parameters(session):
    session.open({"view": "fit", "model": "synthesis", "cohort": "gbsg2"})
    session.pane.view.estimate = "chosen"
    assert "Nothing is fitted yet" in shown(session)
    assert "Share sensitive to tamoxifen" in session.pane.view.report().to_html()


def test_a_cancelled_fit_shows_nothing_and_can_be_repeated(session):
    session.open({"view": "fit", "estimate": "chosen", "free": "seeding_scale"})
    session.pane.view.fit_now = True
    assert "Cancel" in session.pane.form.statuses["fit_now"].html
    session.act("cancel")
    assert "Cancelled" in session.pane.form.statuses["fit_now"].html
    assert "Cancelled" in shown(session)
    assert "use_now" in session.pane.view.hidden()
    session.act("retry")
    assert "1 parameter from 9,716 patients" in shown(session)


@pytest.mark.parametrize("slug", ["fit", "studies&source=run"])
@pytest.mark.parametrize("leave", [True, False])
def test_a_job_stops_when_its_view_is_left_or_a_setting_changes(slug, leave):
    session = opened(f"view={slug}")
    view = session.pane.view
    button, setting = ("fit_now", {"frailty": True}) if slug == "fit" else ("run", {"seed": 9})
    setattr(view, button, True)
    job = session.pane.waiting.job
    go(session, "about") if leave else view.param.update(setting)
    assert job.future.cancelled() or "Cancelled" in str(job.future.exception(30))
    go(session, slug.partition("&")[0])
    assert not session.pane.waiting and "Press" in shown(session) and not session.workspace.fits


def test_an_edit_is_marked_linked_and_undone(session, stockholm):
    session.open({"view": "parameters"})
    view = session.pane.view
    for value in (3, 2):
        setattr(view.values, field(view, "Slowing on therapy"), value)
    assert view.chosen_model == stockholm.edit(therapy_slowing=2)
    assert "Slowing on therapy is 2, not 2.414" in shown(session)
    assert "set.therapy_slowing=2" in session.scenario.query
    assert nh.Model.from_json(downloaded(session, "Model file")).label == "stockholm (reconstructed, edited)"
    assert opened("view=parameters").pane.view.chosen_model == stockholm

    setattr(view.values, field(view, "Seeding: scale"), 5)
    assert view.report().blocks[0].title == "These values give no prediction"
    enter(session, field(view, "Seeding: power"), "x")
    assert "must be a number" in shown(session)
    view.undo = True
    assert session.pane.error is None
    assert view.chosen_model == stockholm
    assert getattr(view.values, field(view, "Slowing on therapy")) == 2.414


def test_a_model_file_is_loaded_or_refused(session, stockholm):
    session.open({"view": "parameters"})
    view, own = session.pane.view, replace(nh.load_model("metabric"), name="<b>ours")
    with pytest.raises(nh.InputError, match=r"cut\.json is not a model file"):
        view.upload.files = (Upload("cut.json", own.to_json().encode()[:-40]),)
    assert view.chosen_model == stockholm
    view.upload.files = (Upload("ours.json", own.to_json().encode()),)
    assert view.chosen_model == own
    assert "&lt;b&gt;ours (fitted)" in shown(session)
    setattr(view.values, field(view, "Growth: er"), 0)
    assert view.chosen_model.edited == ["growth:er"]
    assert reloaded(session).pane.view.chosen_model == view.chosen_model
