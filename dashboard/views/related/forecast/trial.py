"""Fit a trial's scans, link them to its survival, and score the forecasts."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import param
from pydantic import ValidationError

from dashboard.forms.form import Group
from dashboard.forms.html_form import HtmlForm
from dashboard.forms.parameters import Action, File, mark, menu
from dashboard.importing.mapping_editor import import_parts
from dashboard.jobs.jobs import Waiting
from dashboard.page.downloads import Download
from dashboard.page.view import Needed
from dashboard.state.workspace import Workspace
from dashboard.views.related.forecast.inputs import FILE_OPTIONS, LINKS, SETS, ViewOfFiles, window_selector
from dashboard.views.related.forecast.trial_columns import TrialColumns
from nhmodel.errors import InputError
from nhmodel.forecast.estimation import METHODS
from nhmodel.forecast.fitting import TrialFit, fit_trial
from nhmodel.forecast.mapping import TrialMapping
from nhmodel.forecast.parameter_set import load_parameter_set
from nhmodel.forecast.reading import TrialReview, review_trial
from nhmodel.forecast.scans import Trial
from nhmodel.forecast.simulation import simulate_trial
from nhmodel.report.forecast.trial import QUESTION, trial_report, unfitted_report
from nhmodel.report.parts.report import Report
from nhmodel.tables.export import csv_text
from nhmodel.tables.source import Upload


class ForecastTrialView(ViewOfFiles):
    question = QUESTION
    how_to_read = (
        "A link multiplies the hazard of death according to one metric of the tumour's course. The larger "
        "its χ², the better it explains who died when; above 3.84 is significant at 5%.",
        "AUC is the chance that a patient who died in the window was given a higher risk than one who did "
        "not. The scaled Brier score is the share of the squared error that the scans remove.",
    )
    unlisted = ("columns",)

    columns = param.String(label="Columns")  # her settings of the mapping, as JSON
    scans = File(label="Scans: id, week, size_cm")
    survival = File(label="Survival, if in another file: id, survival_weeks, died")
    mapping = File(
        TrialMapping.file_kind.max_bytes, ["trial mapping"], label="A saved mapping, if you have one"
    )
    links = param.ListSelector(
        default=list(LINKS.values()),
        objects=LINKS,
        label="Link survival to",
        doc="Each metric is fitted by itself.",
    )
    method = param.Selector(
        default="pppd",
        objects={label: name for name, label in METHODS.items()},
        label="Method",
        doc="IPP takes each patient's best-fitting curve as exact. PPP&D averages over the curves that fit "
        "her scans. SIM does that too, and estimates the population from scans and survival at once.",
    )
    population = param.Selector(
        objects={"Estimate from the scans": "estimate"}
        | {f"Keep: {label}": name for label, name in SETS.items()},
        label="Population of tumours",
        doc="Keep a parameter set's if the trial is too small to estimate its own.",
    )
    fit = Action(label="Fit", doc="Runs in the background, and can be cancelled.")
    shown = menu(
        "best",
        label="Link to show and save",
        doc="Its parameters are listed, and come first in the saved parameter set.",
    )
    window = window_selector()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._trial: Trial | None = None
        self._fit: TrialFit | None = None
        self._review: TrialReview | None = None
        self.picker = HtmlForm()

    def controls(self) -> list[Group]:
        return [
            Group("Trial", ["scans", "survival", "mapping", self.picker, *FILE_OPTIONS]),
            Group("Estimation", ["links", "method", "population", "fit"]),
            Group("Results", ["shown", "window"]),
        ]

    def hidden(self) -> set[str]:
        unused = set() if self.scans else {"columns", *FILE_OPTIONS}
        return unused | ({"population"} if self.method == "sim" else set())

    def from_files(self) -> set[str]:
        return {"columns"}

    def settle(self) -> None:
        saved = TrialMapping()
        with suppress(InputError):  # which the report gives
            saved = self._saved()
        if self.is_new("file", mark(self.scans)) | self.is_new("mapping", saved):
            self.param.update(
                encoding=saved.encoding or self.param.encoding.default, decimal=saved.decimal or ""
            )
            self._set_mapping(saved.model_copy(update=dict.fromkeys(FILE_OPTIONS)))
            self.picker.show(lambda _: "")
        if self.is_new("survival", mark(self.survival)):
            afresh = {"survival": saved.survival, "survival_rows": saved.survival_rows}
            self._set_mapping(self._mapping.model_copy(update=afresh))
        linked = {label: metric for label, metric in LINKS.items() if metric in self.links}
        self.offer("shown", {"The best fitting": "best", **linked})

    def report(self) -> Report:
        self._trial = self._read()
        estimated = self.method == "sim" or self.population == "estimate"
        keep = None if estimated else load_parameter_set(self.population)
        arguments = (self._trial, tuple(self.links), self.method, keep)
        self._fit = self.on_press("fit", fit_trial, *arguments, label="Fitting", shared=not self.scans)
        if self._fit is None:
            return unfitted_report(self._trial)
        fitted = self._fit.parameter_set(self._metric)
        self.keep(self._fit, fitted, fitted.name)
        report = trial_report(self._fit, self._metric, self.window)
        return replace(report, labels=[*report.labels, *self.kept_labels()])

    def draw_components(self) -> None:
        proposal = self._review.proposal if self._review else None
        editor = TrialColumns(proposal, lambda: self._mapping, self._set_mapping)
        self.picker.visible = isinstance(self.scans, Upload)
        if not self.picker.busy:
            self.picker.show(partial(import_parts.trial, editor))

    def downloads(self) -> list[Download]:
        trial, files = self._trial, []
        if self._fit is not None:
            fitted = self.workspace.fits.get(self.kept) or self._fit.parameter_set(self._metric)
            files.append(Download("Parameter set", "forecast-parameters.json", fitted.to_json))
        if trial is not None and len(trial.problems):
            files.append(Download("Problem rows", "problem-rows.csv", lambda: csv_text(trial.problems)))
        if self._review is not None:
            files.append(Download("Mapping", "trial-mapping.json", self._review.proposal.mapping.to_json))
        return files

    def examples(self) -> list[Download]:
        return [Download("Example file", "synthetic-trial.csv", lambda: csv_text(_example().to_frame()))]

    @property
    def _metric(self) -> str | None:
        return None if self.shown == "best" else self.shown

    @property
    def _mapping(self) -> TrialMapping:
        """A link may hold any text here, which then states nothing."""
        with suppress(ValidationError):
            return TrialMapping.model_validate_json(self.columns)
        return TrialMapping()

    def _saved(self) -> TrialMapping:
        """After a reload the file is not needed again, since `columns` has what it said."""
        return TrialMapping.of(self.mapping if isinstance(self.mapping, Upload) else None)

    def _set_mapping(self, mapping: TrialMapping) -> None:
        self.columns = "" if mapping == TrialMapping() else mapping.model_dump_json(exclude_defaults=True)

    def _read(self) -> Trial:
        self._review, self.picker.busy = None, False
        scans, survival = self.given("scans"), self.given("survival")
        self._saved()  # to refuse a faulty one
        if scans:
            arguments = (scans, survival, *self.file_options, self._mapping)
            try:
                self._review = review = self.computed(review_trial, *arguments, label="Reading")
            except Waiting:
                self.picker.busy = True
                raise
            if review.problem:
                raise InputError(review.problem)
            if review.trial is None:
                raise Needed("Your files leave questions open. Answer them under the files.")
            return review.trial
        if survival:
            raise InputError("There is a file of survival but none of scans. Add the scans.")
        return _example()


@cache
def _example() -> Trial:
    return simulate_trial(load_parameter_set(), patients=200)
