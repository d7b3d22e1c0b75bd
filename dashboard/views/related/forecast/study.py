"""The simulation study of Krishnan & Friberg 2022, rerun beside its published figures."""

import param

from dashboard.forms.form import Group
from dashboard.page.view import View
from dashboard.views.related.forecast.inputs import SETS, window_selector
from nhmodel.forecast.parameter_set import load_parameter_set
from nhmodel.forecast.study import (
    USUAL_COHORTS,
    USUAL_PATIENTS,
    USUAL_SEED,
    run_forecast_study,
    shipped_forecast_study,
)
from nhmodel.report.forecast.study import MARGINS, QUESTION, study_report
from nhmodel.report.parts.report import Report

_SHIPPED = (USUAL_COHORTS, USUAL_PATIENTS, USUAL_SEED)


class ForecastStudyView(View):
    question = QUESTION
    how_to_read = (
        "Patients are simulated, so their true values are known. Accuracy is the share whose estimate is "
        "near the truth. Compare it with the dotted line, which gives every patient the typical value.",
        "Shrinkage is the share of the true variance between patients that the estimates lose. At 100%, "
        "every patient gets the same estimate. Diamonds are the figures that the paper gives in its text.",
    )

    part = param.Selector(
        objects={"Size metrics": "metrics", "Hazard ratios": "hazards", "Forecasts of death": "forecasts"},
        label="Part of the study",
        doc="How well scans recover each patient's metrics, her hazard ratio, or her chance of dying soon.",
    )
    margin = param.Selector(
        objects={label.capitalize(): name for name, label in MARGINS.items()},
        label="Accurate means",
        doc="How near the true value an estimate must be. The paper's main rule is 80–125%.",
    )
    window = window_selector()
    simultaneous = param.Boolean(
        label="Also SIM (slow)", doc="Adds simultaneous estimation to IPP and PPP&D."
    )
    parameters = param.Selector(
        objects=SETS, label="Parameter set", doc="Published figures go with the paper's only."
    )
    cohorts = param.Selector(
        default=10, objects=[1, 3, 10, 20, 50], label="Cohorts", doc="More give less Monte Carlo error."
    )
    patients = param.Selector(
        default=1000, objects=[200, 500, 1000, 2000], label="Patients in each", doc="The paper had 1,000."
    )
    seed = param.Integer(1, bounds=(0, None), label="Seed", doc="The same seed gives the same cohorts.")

    def controls(self) -> list[Group]:
        return [
            Group("", ["part", "margin", "window", "simultaneous"]),
            Group("Design", ["parameters", "cohorts", "patients", "seed"]),
        ]

    def hidden(self) -> set[str]:
        own = {"metrics": "margin", "hazards": "simultaneous", "forecasts": "window"}
        return {name for part, name in own.items() if part != self.part}

    def report(self) -> Report:
        slow = self.simultaneous and self.part == "hazards"
        parameters, design = load_parameter_set(self.parameters), (self.cohorts, self.patients, self.seed)
        if design == _SHIPPED and parameters == load_parameter_set() and not slow:
            study = shipped_forecast_study(self.part)
        else:
            methods = ("ipp", "pppd", "sim") if slow else ("ipp", "pppd")
            long = slow or self.cohorts * self.patients > USUAL_COHORTS * USUAL_PATIENTS
            study = self.computed(
                run_forecast_study,
                self.part,
                parameters,
                *design,
                methods,
                label="Simulating",
                long=long,
                shared=True,
            )
        return study_report(study, self.margin, self.window)
