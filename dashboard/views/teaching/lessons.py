"""Guided lessons. Their models are fixed, so that a class sees the same numbers and shares the work."""

from dataclasses import replace

import param

from dashboard.forms.form import Group
from dashboard.page.downloads import Download
from dashboard.page.view import View
from nhmodel.breast.cohort.table import cohort_table
from nhmodel.breast.fit.options import FitOptions
from nhmodel.breast.studies.hidden_truth import SPREAD, HiddenTruth, fit_hidden_truth
from nhmodel.report.fit.estimates import reproduction
from nhmodel.report.lessons import cohorts, delay, predictions
from nhmodel.report.lessons.course import TITLES
from nhmodel.report.parts.report import Report
from nhmodel.tables.export import csv_text

_INPUTS = {
    "size": ["diameter"],
    "interval-cancers": ["diameter", "interval"],
    "five-or-ten": ["diameter"],
    "carryover": ["slowing"],
    "immortal-time": ["wait"],
    "hidden-truth": ["cohort_number", "patients", "reveal", "another"],
    "delay-or-remove": ["therapy_years"],
}
_EVERY_INPUT = list(dict.fromkeys(name for names in _INPUTS.values() for name in names))


class LessonsView(View):
    question = "Seven short lessons"
    stays = ("lesson",)
    how_to_read = (
        "Read the question and guess, then read the answer. It is computed from the inputs, so move them and "
        "see whether it holds. Where there is a link “Open this scenario”, it takes them to the full view.",
    )

    lesson = param.Selector(
        objects={title: name for name, title in TITLES.items()},
        label="Lesson",
        doc="Each takes about five minutes.",
    )
    diameter = param.Number(
        20, bounds=(2, 100), softbounds=(4, 60), step=1, label="Tumour diameter (mm)", doc="At diagnosis."
    )
    interval = param.Number(
        2,
        bounds=(0.5, 5),
        step=0.5,
        label="Years between screens",
        doc="Each woman had three negative screens. The last was a whole interval before the screen that "
        "found her cancer, or half an interval before her symptoms.",
    )
    slowing = param.Number(
        1.25,
        bounds=(1, 2.4),
        step=0.05,
        label="Carryover: times slower",
        doc="How many times more slowly metastases grow during carryover. 1 is no effect.",
    )
    wait = param.Number(
        2, bounds=(0, 5), step=0.5, label="Mean wait (years)", doc="From diagnosis to the start of therapy."
    )
    therapy_years = param.Number(
        5, bounds=(1, 10), step=0.5, label="Therapy (years)", doc="In the treated arm. The other has none."
    )
    cohort_number = param.Integer(
        1, bounds=(0, None), label="Cohort number", doc="Each number has its own hidden truth."
    )
    patients = param.Selector(
        default=1500,
        objects={"375": 375, "1,500": 1500, "6,000": 6000},
        label="Patients",
        doc="The truth stays the same when this changes.",
    )
    reveal = param.Boolean(label="Reveal the truth", doc="Shows the values that the cohort was drawn from.")
    another = param.Event(label="Another cohort", precedence=1)

    def controls(self) -> list[Group]:
        return [Group("", ["lesson", *_EVERY_INPUT])]

    def hidden(self) -> set[str]:
        return set(_EVERY_INPUT) - set(_INPUTS[self.lesson])

    def settle(self) -> None:
        if self.is_new("truth", self.cohort_number):
            self.reveal = False

    def report(self) -> Report:
        return {
            "size": lambda: predictions.size_lesson(self.diameter),
            "interval-cancers": lambda: predictions.interval_lesson(self.diameter, self.interval),
            "five-or-ten": lambda: predictions.five_or_ten_lesson(self.diameter),
            "carryover": lambda: predictions.carryover_lesson(self.slowing),
            "immortal-time": lambda: cohorts.immortal_time_lesson(self.wait),
            "hidden-truth": self._hidden_truth,
            "delay-or-remove": lambda: delay.delay_or_remove_lesson(self.therapy_years),
        }[self.lesson]()

    def downloads(self) -> list[Download]:
        if self.lesson != "hidden-truth":
            return []
        cohort = self._fitted().cohort
        return [Download("The cohort", self._file_name, lambda: csv_text(cohort_table(cohort)))]

    @property
    def _file_name(self) -> str:
        return f"synthetic-cohort-{self.cohort_number}.csv"

    def _hidden_truth(self) -> Report:
        report = cohorts.hidden_truth_lesson(self._fitted(), self.reveal)
        command = FitOptions(free=tuple(SPREAD)).command([self._file_name], "cahres")
        why = "Download the cohort. This lesson frees six parameters, so the command names them."
        return replace(report, blocks=[*report.blocks, reproduction(command, why)])

    def _fitted(self) -> HiddenTruth:
        return self.computed(
            fit_hidden_truth, self.cohort_number, self.patients, label="Fitting", shared=True
        )

    @param.depends("another", watch=True)
    def _next_cohort(self) -> None:
        self.cohort_number += 1
