"""What a fit estimates: the controls that give its `FitOptions`."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import param

from dashboard.forms.parameters import multiple_menu
from dashboard.views.researchers.fit.covariates import CovariatesView
from nhmodel.breast.cohort.cohort import UNKNOWN, Cohort
from nhmodel.breast.fit.fitting import prepare
from nhmodel.breast.fit.imputing import MAX_IMPUTATIONS
from nhmodel.breast.fit.options import FitOptions
from nhmodel.breast.model.covariates import SHIFTED
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.parameters import FRAILTY, OPTIONAL, PARAMETERS
from nhmodel.errors import InputError

SWITCHES = {"frailty": "frailty", "dormancy": "with_dormancy", "elimination": "with_elimination"}
_CHOOSABLE = {p.label: name for name, p in PARAMETERS.items() if name not in (FRAILTY, "carryover_slowing")}


class OptionsView(CovariatesView):
    estimate = param.Selector(
        objects={"What the data can identify": "default", "The parameters that I choose": "chosen"},
        label="Estimate",
        doc="Covariates, carryover and the mechanisms below are estimated too, where they are on.",
    )
    free = multiple_menu(label="Free parameters", doc="The rest are held.")
    equal_shape_and_rate = param.Boolean(
        label="Set τ1 = τ2", doc="Without screens, sizes give τ2 and η only as a ratio."
    )
    with_carryover = param.Boolean(
        label="Carryover after therapy", doc="Estimate a slowing that outlasts therapy."
    )
    frailty = param.Boolean(
        label="Frailty on seeding", doc="Let seeding differ between women for unknown reasons."
    )
    with_dormancy = param.Boolean(
        label="Dormancy", doc="Some metastases lie dormant, and wake later. It is ours, and in neither paper."
    )
    with_elimination = param.Boolean(
        label="Elimination",
        doc="Treatment removes a share of the metastases. It is ours, and in neither paper. A cohort without "
        "therapy dates borrows it from the trials.",
    )
    landmark_years = param.Number(
        0,
        bounds=(0, 30),
        softbounds=(0, 10),
        step=0.5,
        label="Landmark (years)",
        doc="Fit only those who are free of metastasis then, such as 5 for late recurrence.",
    )
    imputations = param.Integer(
        0,
        bounds=(0, MAX_IMPUTATIONS),
        softbounds=(0, 50),
        step=5,
        label="Imputations",
        doc="How many times to fill in missing covariates, such as 20. With 0, those patients are left out.",
    )

    def hidden(self) -> set[str]:
        cohort = self.cohort_at_hand()
        undated = cohort is not None and cohort.therapy is None
        unused = {
            "with_carryover": undated or self.with_elimination,
            "imputations": not self.imputations and not self.terms(),
            "free": self.estimate == "default",
            "equal_shape_and_rate": self.estimate == "default",
        }
        idle = {"sensitivity": cohort is None or (cohort.detection == UNKNOWN).all(), "therapy": undated}
        for target in SHIFTED:
            unused[target] = not getattr(self, target) and (
                idle.get(target) or not self.param[target].objects
            )
        return super().hidden() | {name for name, hide in unused.items() if hide}

    def settle(self) -> None:
        """The switches and covariates start as the model has them."""
        super().settle()
        model, cohort = self.chosen_model, self.cohort_at_hand()
        if new := self.is_new("start", self.model):
            own = {switch: OPTIONAL[name] in model.mechanisms for name, switch in SWITCHES.items()}
            self.param.update(own, with_carryover=model.carryover)
        kept = {name for name in model.declared if name not in self._switched_off()}
        self.offer("free", {label: name for label, name in _CHOOSABLE.items() if name in kept})
        self.settle_covariates(
            model, cohort, new, [each for each in SHIFTED if each != "dormancy" or self.with_dormancy]
        )
        if cohort is None:
            return
        if self.is_new("estimate", self.estimate) and self.estimate == "chosen" and not self.free:
            held = self._usually_held(model, cohort)
            self.free = [name for name in self.param.free.objects if name not in held]

    def options(self, start: Model, cohort: Cohort) -> FitOptions:
        """Only what differs from the starting model and the defaults is stated."""
        chosen, terms = self.estimate == "chosen", self.terms()
        kept = [each for each in start.covariates if SHIFTED[each.target] not in self._switched_off()]
        same_terms = set(terms) == {f"{each.target}:{each.group}" for each in kept}
        slows_after = cohort.therapy is not None and not self.with_elimination
        also = [*["carryover_slowing"] * (slows_after and self.with_carryover), *[FRAILTY] * self.frailty]
        if chosen and same_terms and kept:
            held = self._usually_held(start, cohort)
            also += [term.name for term in kept if term.name not in held]
        changed: dict[str, Any] = {
            name: on
            for name, switch in SWITCHES.items()
            if (on := getattr(self, switch)) != (OPTIONAL[name] in start.mechanisms)
        }
        return FitOptions(
            free=(*self.free, *also) if chosen else None,
            carryover=self.with_carryover if slows_after and self.with_carryover != start.carryover else None,
            covariates=None if same_terms else terms,
            equal_shape_and_rate=(chosen and self.equal_shape_and_rate) or None,
            assume_therapy=self.schedule_for(cohort),
            landmark_years=self.landmark_years or None,
            imputations=self.imputations or None,
            **changed,
        )

    def _usually_held(self, model: Model, cohort: Cohort) -> Collection[str]:
        """All, for a cohort that the report is about to refuse."""
        with suppress(InputError):
            return prepare(model, cohort, FitOptions(assume_therapy=self.schedule_for(cohort))).held
        return model.declared

    def _switched_off(self) -> set[str]:
        return {
            each
            for name, switch in SWITCHES.items()
            if not getattr(self, switch)
            for each in OPTIONAL[name].names
        }

    def _needs_schedule(self, cohort: Cohort) -> bool:
        return cohort.therapy is None and (self.chosen_model.slows or self.with_elimination)
