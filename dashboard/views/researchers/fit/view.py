"""Fit the model to the visitor's cohort, in a worker process, and go on to further inference."""

from dataclasses import replace
from functools import partial

import param

from dashboard.forms.form import Group
from dashboard.forms.parameters import Action, menu
from dashboard.inputs.cohort import MAX_SIMULATED, simulated
from dashboard.page.downloads import Download
from dashboard.state.fits import OWN
from dashboard.state.scenario import Fields
from dashboard.state.workspace import Workspace
from dashboard.views.researchers.fit.analyses import SETTINGS, AnalysesView
from dashboard.views.researchers.fit.command import reproduce
from dashboard.views.researchers.fit.options import SWITCHES, OptionsView
from nhmodel.breast.cohort.strata import stratifying_columns
from nhmodel.breast.fit.fitting import prepare
from nhmodel.breast.fit.result import Fit
from nhmodel.breast.model.covariates import SHIFTED
from nhmodel.breast.model.model import Model
from nhmodel.report.bundle.bundle import bundle_bytes
from nhmodel.report.fit.analyses import TITLES
from nhmodel.report.fit.estimates import QUESTION, fit_and_assess, fit_report, plan_report
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.wording import model_label
from nhmodel.stats.replicates import MAX_SEED
from nhmodel.tables.export import csv_text

_NAME = "my-fit"  # of each fit, until she renames it


class FitView(AnalysesView, OptionsView):
    question = QUESTION
    how_to_read = (
        "A fit starts from the chosen model, and finds the values under which the cohort's tumour sizes and "
        "metastases are most likely. What the cohort cannot tell stays at the starting model's value.",
        "A fit that converged has found a sound maximum. One that ended on a boundary has a value at the "
        "limit of its range. A flat or failed fit gives no estimates.",
        "Each fit joins your workspace, where you can rename it and compare it with others. Download its "
        "model file to keep it after this tab closes.",
    )

    patients = param.Integer(
        9716,
        bounds=(1, MAX_SIMULATED),
        softbounds=(500, 30_000),
        step=500,
        label="Patients",
        doc="How many to simulate.",
    )
    seed = param.Integer(
        2, bounds=(0, MAX_SEED), softbounds=(1, 100), label="Seed", doc="The same seed gives the same cohort."
    )
    simulate_now = Action(label="Simulate from this model", precedence=1)

    fit_now = Action(label="Fit")
    use_now = param.Event(label="Use in every view", precedence=1)

    baseline_by = menu(
        label="Baseline table by", doc="The groups of the first table in the manuscript bundle."
    )

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._result: Fit | None = None  # the one on show, if it has estimates

    def controls(self) -> list[Group]:
        return [
            Group("", ["model", "cohort", self.picker, "assumed_therapy", "landmark_years"]),
            Group("Simulate a cohort", ["patients", "seed", "simulate_now"], folded=True),
            Group("What is free", ["estimate", "free", "equal_shape_and_rate", "with_carryover"]),
            Group("Mechanisms", list(SWITCHES.values())),
            Group("Covariates", [*SHIFTED, "formulas", "imputations"]),
            Group("", ["fit_now", "use_now"]),
            Group("Go further", ["analysis", *SETTINGS, "analyse_now", "baseline_by"]),
        ]

    def hidden(self) -> set[str]:
        hidden = super().hidden() | ({"use_now"} if self._in_use else set())
        if self._result is None:
            hidden |= {"use_now", "analysis", *SETTINGS, "analyse_now", "baseline_by"}
        return hidden

    def from_files(self) -> set[str]:
        return (
            set()
            if self.has_public_columns() and OWN not in self.model
            else {*SHIFTED, "formulas", "stratum_column", "baseline_by"}
        )

    def takes(self, following: Fields) -> Fields:
        """The fit that she went on to use stays on show, and does not become its own start."""
        return {name: key for name, key in super().takes(following).items() if key != self.kept}

    def settle(self) -> None:
        super().settle()
        if (cohort := self.cohort_at_hand()) is not None:
            groups = {each: each for each in stratifying_columns(cohort)}
            self.offer("stratum_column", groups or {"detection": "detection"})
            self.offer("baseline_by", {"Default": ""} | groups)

    def report(self) -> Report:
        shown, self._result = self._result, None
        start, cohort = self.chosen_model, self.chosen_cohort()
        options = self.options(start, cohort)
        plan = None if shown and not self.pressed else prepare(start, cohort, options)  # it may refuse
        fitted = self.on_press("fit_now", fit_and_assess, start, cohort, options, _NAME, label="Fitting")
        if fitted is None:
            return plan_report(plan or prepare(start, cohort, options))
        result, assessment = fitted
        if not result.has_estimates:
            return fit_report(result, reproduce=reproduce(self, start, options, []))
        if self.keep(result, result.model, result.model.name):
            self.analyses = {}
        self._result, problem = result, self.add_analysis(result)
        blocks = [block for _, done in reversed(self.analyses.values()) for block in done.blocks]
        command = reproduce(self, start, options, [request for request, _ in self.analyses.values()])
        report = fit_report(result, assessment, blocks, command)
        labels = [model_label(self._kept(result)), *report.labels[1:], *self.kept_labels()]
        labels += ["In use in every view"] * self._in_use
        return replace(report, warnings=[*problem, *report.warnings], labels=labels)

    def downloads(self) -> list[Download]:
        if (result := self._result) is None:
            return []
        model, jobs = self._kept(result), self.workspace.jobs
        about = f"Model: {model.label}; Cohort: {result.cohort.label}"
        further = list(self.analyses.values())
        bundle = partial(bundle_bytes, by=self.baseline_by or None, analyses=further, **self.origin())
        tables = [
            Download(
                f"{TITLES[request.kind]} (CSV)",
                f"fit-{kind}.csv",
                partial(csv_text, done.table.assign(about=about)),
            )
            for kind, (request, done) in self.analyses.items()
        ]
        return [
            Download("Model file", "fitted-model.json", model.to_json),
            Download("Manuscript bundle", "fit-bundle.zip", partial(jobs.run, bundle, result)),
            Download(
                "Residuals (CSV)",
                "fit-residuals.csv",
                lambda: csv_text(jobs.run(Fit.residuals, result).assign(about=about)),
            ),
            *tables,
        ]

    def _kept(self, result: Fit) -> Model:
        """Its model, under the name that it has in the workspace."""
        return self.workspace.fits.of(Model).get(self.kept, result.model)

    @property
    def _in_use(self) -> bool:
        return self.workspace.following.get("model") == self.kept

    @param.depends("simulate_now", watch=True)
    def _simulate(self) -> None:
        self.cohort = simulated(self.model, self.patients, self.seed)

    @param.depends("use_now", watch=True)
    def _use(self) -> None:
        if self._result is not None:
            model = self._result.model
            self.kept = self.workspace.fits.add(model, model.name)  # she may have removed it
            self.workspace.use(self.kept)
