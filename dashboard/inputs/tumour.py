"""A tumour at diagnosis: its size, the screens before it, and the further inputs of the models on show."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

import param

from dashboard.forms.form import parameter_names
from dashboard.forms.values import as_text, from_text
from dashboard.inputs.model import CarryoverView
from dashboard.state.scenario import Fields
from dashboard.state.workspace import COVARIATE, Workspace
from nhmodel.breast.model.covariates import Input
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.notation import parse_numbers
from nhmodel.breast.model.patient import DIAMETER_RANGE_MM, Patient
from nhmodel.breast.model.screening import MAX_SCREENS, MODES, regular_screens
from nhmodel.breast.model.treatment import Episodes
from nhmodel.errors import InputError
from nhmodel.visit.plans import MAIN_MODEL

SCREENING = ("history", "detection", "screen_count", "screen_interval", "screens")
TUMOUR = ("diameter", *SCREENING, "covariates")

_HELP = {
    "nodes": "How many lymph nodes held cancer at diagnosis.",
    "grade": "The tumour's histological grade, from 1 to 3.",
    "since_2000": "Distant recurrence has been a fifth to a quarter less common since then.",
}


class TumourView(CarryoverView):
    """A view that draws a second model adds it to `models`, and so gets its controls and their link."""

    follows: ClassVar[Sequence[str]] = (*CarryoverView.follows, *TUMOUR)

    diameter = param.Number(
        20,
        bounds=DIAMETER_RANGE_MM,
        softbounds=(1, 80),
        step=1,
        label="Tumour diameter (mm)",
        doc="The largest diameter of the invasive tumour at diagnosis.",
    )
    history = param.Selector(
        objects={
            "Regular screens": "regular",
            "Screens that I list": "listed",
            "No earlier screen": "never",
            "Unknown": "unknown",
        },
        label="Screening history",
        doc="Screens that missed the tumour mark it as fast-growing. Unknown is not the same as never "
        "screened.",
    )
    detection = param.Selector(
        default="symptomatic",
        objects={name: mode for mode, name in MODES.items()},
        label="Detection",
        doc="It sets the last negative screen: a whole interval before diagnosis if screen-detected, "
        "and half an interval if symptomatic. It has no other effect.",
    )
    screen_count = param.Integer(
        3,
        bounds=(1, MAX_SCREENS),
        softbounds=(1, 10),
        label="Negative screens",
        doc="How many screens found nothing. The screen that found the cancer is not one of them.",
    )
    screen_interval = param.Number(
        2,
        bounds=(0.5, 10),
        softbounds=(0.5, 5),
        step=0.5,
        label="Years between screens",
        doc="The usual gap.",
    )
    screens = param.String(
        "1 3 5",
        label="Negative screens (years before)",
        doc="Years before diagnosis, such as 1 3 5. Leave out the screen that found the cancer.",
    )
    covariates = param.ClassSelector(class_=param.Parameterized, doc="The models' further inputs.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._boxes: dict[str, Input] = {}
        self._entered: Fields = {}  # in boxes that have gone with their model

    def models(self) -> list[Model]:
        """Every model that the result depends on."""
        return [self.scenario_model]

    def model_inputs(self) -> dict[str, Input]:
        """The covariates that get a control, by column. Models that name the same column share it."""
        inputs: dict[str, Input] = {}
        for model in self.models():
            for item in model.inputs:
                # It stands beside models of screened women, most of whom are node-negative.
                opens_on_none = model.name == MAIN_MODEL and item.column == "nodes"
                inputs.setdefault(item.column, replace(item, mean=0) if opens_on_none else item)
        return inputs

    def patient(self, therapy: Episodes = (), model: Model | None = None) -> Patient:
        """The patient that the controls describe, with the inputs that this model takes."""
        model = model or self.chosen_model
        screens = self.screens_for(self.detection) if model.takes_screening else None
        return Patient(self.diameter, screens, therapy, {i.column: self.covariate(i) for i in model.inputs})

    def covariate(self, item: Input) -> Any:
        return getattr(self.covariates, COVARIATE + item.column)

    def screens_for(self, detection: Any) -> tuple[float, ...] | None:
        if self.history == "regular":
            return regular_screens(detection, self.screen_count, self.screen_interval)
        if self.history == "listed":
            return parse_numbers(self.screens, "A negative screen")
        return () if self.history == "never" else None

    def both_modes(self) -> dict[str, Any] | None:
        """The screens of each detection mode, if the history is one that tells them apart."""
        if any(model.takes_screening for model in self.models()) and self.history == "regular":
            return {name: self.screens_for(mode) for mode, name in MODES.items()}
        return None

    def hidden(self) -> set[str]:
        used = {"regular": {"detection", "screen_count", "screen_interval"}, "listed": {"screens"}}
        screened = any(model.takes_screening for model in self.models())
        return super().hidden() | set(SCREENING) - (
            {"history", *used.get(self.history, ())} if screened else set()
        )

    def restore(self, fields: Fields) -> None:
        self._entered = {}
        super().restore(fields)

    def settle(self) -> None:
        super().settle()
        if (inputs := self.model_inputs()) == self._boxes:
            return
        for name in parameter_names(old := self.covariates):
            self._entered.pop(name, None)
            if getattr(old, name) != old.param[name].default:
                self._entered[name] = as_text(getattr(old, name))
        declared = {COVARIATE + column: _declared(item) for column, item in inputs.items()}
        boxes = type("Covariates", (param.Parameterized,), declared)()
        for name in declared.keys() & self._entered:
            with suppress(InputError):  # a box whose rules refuse the value shows its own
                setattr(boxes, name, from_text(boxes.param[name], self._entered[name]))
        boxes.param.watch(lambda *_: self.param.trigger("covariates"), list(boxes.param))
        self._boxes, self.covariates = inputs, boxes


def _declared(item: Input) -> param.Parameter:
    about: dict[str, Any] = {
        "label": item.label,
        "doc": _HELP.get(item.column, f"An input of this model: the column '{item.column}' of its cohort."),
    }
    low, high = item.observed_range
    if item.levels:
        return param.Selector(objects=list(item.levels), **about)
    if item.whole and (low, high) == (0, 1):
        return param.Selector(default=item.typical, objects={"No": 0, "Yes": 1}, **about)
    about["bounds"] = (0 if low >= 0 else None, None)
    if item.whole:
        return param.Integer(item.typical, softbounds=(int(low), int(high)), **about)
    return param.Number(
        item.typical, softbounds=(low, high), step=float(f"{(high - low) / 100:.1g}"), **about
    )
