"""Simulation studies: the shipped ones, a file that `nhmodel study` wrote, or a small one run here."""

from functools import partial

import param

from dashboard.forms.form import Group
from dashboard.forms.parameters import Action, File, menu
from dashboard.page.downloads import Download
from dashboard.page.view import View
from dashboard.settings import settings
from nhmodel.breast.studies.kinds import KINDS
from nhmodel.breast.studies.results import MAX_BYTES, Study, load_study
from nhmodel.breast.studies.running import run_study
from nhmodel.report.parts.report import Report
from nhmodel.report.studies.study import study_report
from nhmodel.tables.export import csv_text

_RUN = ("replicates", "patients", "seed", "run")
_PROMPTS = {
    "file": "Give a study file. The command nhmodel study --out study.json writes one.",
    "run": "Press “Run the study” to simulate and fit cohorts with these settings.",
}
_run_here = partial(run_study, workers=1)


class StudiesView(View):
    question = "Does the fit recover the true values?"
    how_to_read = (
        "A study simulates many cohorts from known values and fits each one. Bias is the mean estimate less "
        "the truth. The empirical standard error (SE) is the spread of the estimates, and the model SE is "
        "what the fits claim: they should agree. Coverage is how often a 95% interval holds the truth.",
        "A Monte Carlo error says how far a figure could move in another study of the same size. For a large "
        "study, run nhmodel study --out study.json, and open that file here.",
    )

    source = menu("shipped", label="Results from", doc="Every study is of simulated cohorts.")
    study = param.Selector(
        objects={defaults.title: kind for kind, defaults in KINDS.items()},
        label="Study",
        doc="Recovery and misspecification follow the 2022 paper; the therapy studies take stockholm as "
        "true.",
    )
    replicates = param.Integer(20, bounds=(2, 50), label="Replicates", doc="Cohorts in each scenario.")
    patients = param.Integer(
        1500,
        bounds=(200, 10_000),
        step=100,
        label="Patients",
        doc="In each cohort. Small ones often fail to fit.",
    )
    seed = param.Integer(1, bounds=(0, None), label="Seed", doc="The same seed gives the same study.")
    run = Action(label="Run the study")
    file = File(MAX_BYTES, ["study"], label="A file from nhmodel study")

    def controls(self) -> list[Group]:
        upload = [Group("Your own study", ["file"])] if settings().uploads else []
        return [Group("", ["source", "study", *_RUN]), *upload]

    def settle(self) -> None:
        if self.is_new("file", self.file) and (self.file or self.source == "file"):
            self.source = "file" if self.file else "shipped"
        offered = {
            ("A shipped study", "shipped"): True,
            ("My study file", "file"): settings().uploads,
            ("A small study, run here", "run"): settings().fitting,
        }
        self.offer("source", dict(pair for pair, on in offered.items() if on))

    def hidden(self) -> set[str]:
        return {"shipped": set(_RUN), "file": {"study", *_RUN}, "run": set()}[self.source]

    def report(self) -> Report:
        if (study := self._shown()) is None:
            return Report(question=self.question, answer=_PROMPTS[self.source], labels=[])
        return study_report(study)

    def downloads(self) -> list[Download]:
        if (study := self._shown()) is None:
            return []
        about = f"{study.label}; truth: {study.truth.label}"
        return [
            Download(
                "Every replicate", "replicates.csv", lambda: csv_text(study.estimates().assign(about=about))
            ),
            Download("Study file", f"{study.kind}.json", study.to_json),
        ]

    def _shown(self) -> Study | None:
        if self.source == "shipped":
            return load_study(self.study)
        if self.source == "run":
            design = (self.study, self.replicates, self.patients, self.seed)
            return self.on_press("run", _run_here, *design, label="Simulating and fitting", shared=True)
        file = self.given("file")
        return self.computed(Study.from_json, file.data, file.name, label="Reading") if file else None
