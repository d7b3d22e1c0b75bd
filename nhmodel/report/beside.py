"""One model, or two side by side, on the same woman: what Therapy, Survival and Latent say of that."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient, describe_therapy
from nhmodel.breast.model.treatment import USUAL_CHEMOTHERAPY
from nhmodel.breast.predict import caveats
from nhmodel.breast.predict.as_taken import as_taken, left_out
from nhmodel.plurals import counted, listed
from nhmodel.report.parts.chart import BLUE, ORANGE
from nhmodel.report.parts.timeline import describe_start, scenario_inputs, scenario_warnings
from nhmodel.report.parts.wording import cell, model_label
from nhmodel.trials.comparison import compare_trials

COLOURS = (BLUE, ORANGE)  # of the first model, and of the one beside it
AGREES = 0.9  # the share of trial results that a model must lie within, to be said to agree with them


@dataclass(frozen=True)
class SideBySide:
    """A model alone refuses what it cannot take. Of two, each takes what it can, and the answer says so."""

    models: tuple[Model, ...]

    @classmethod
    def of(cls, model: Model, beside: Model | None = None) -> "SideBySide":
        return cls((model,) if beside is None or beside.label == model.label else (model, beside))

    @property
    def two(self) -> bool:
        return len(self.models) > 1

    @property
    def labels(self) -> list[str]:
        return [model_label(model) for model in self.models]

    @property
    def shortest(self) -> Model:
        """The model that extrapolates first."""
        return min(self.models, key=lambda model: model.followup_years)

    @property
    def shading(self) -> str:
        """A caption for a chart of both, if extrapolation starts later for one of them."""
        longest = max(self.models, key=lambda model: model.followup_years)
        if longest.followup_years == self.shortest.followup_years:
            return ""
        return (
            f"Extrapolation starts at year {self.shortest.followup_years:.3g} for "
            f"{self.name(self.shortest)}, and at year {longest.followup_years:.3g} for {self.name(longest)}."
        )

    def name(self, model: Model) -> str:
        return model.name if len({each.name for each in self.models}) == len(self.models) else model.label

    def under(self, model: Model) -> str:
        """Words to follow a figure or a title, if it could be either model's."""
        return f" under {self.name(model)}" * self.two

    def opening(self, patient: Patient, given_years: float) -> str:
        """How an answer begins: whom its first figures are for, and by which model."""
        return f"{describe_start(patient.diameter_mm, given_years)},{self.under(self.models[0])}"

    def second_opening(self, patient: Patient) -> str:
        """The same for the second model, with what it needs to know of her and the first does not."""
        first, second = self.models
        known = {item.column for item in first.inputs}
        further = [item.column for item in second.inputs if item.default is None and item.column not in known]
        hers = [_described(column, patient.covariates[column]) for column in further]
        return f"Under {self.name(second)}" + (f", with {listed(hers)}," if hers else "")

    def taken(self, model: Model, patient: Patient) -> Patient:
        return as_taken(model, patient) if self.two else patient

    def joined(self, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """A table of each model's as one, which names the model of each row if there are two."""
        if not self.two:
            return tables[0]
        named = [table.assign(model=model.label) for model, table in zip(self.models, tables, strict=True)]
        table = pd.concat(named, ignore_index=True)
        return table[["model", *table.columns.drop("model")]]

    def inputs(self, patient: Patient, given_years: float = 0) -> dict[str, str]:
        """All that the result depends on, besides her size, screens and years of therapy."""
        inputs = {}
        for model in self.models:
            her = self.taken(model, patient)
            own = scenario_inputs(model, her.covariates)
            if (
                model.eliminates
                and len(drugs := {episode[2:] or ("tamoxifen",) for episode in her.therapy}) == 1
            ):
                own["Drug"] = drugs.pop()[0]
            if model.takes_chemotherapy:
                years = describe_therapy(her.chemotherapy).removeprefix("therapy ").removesuffix(" therapy")
                own["Chemotherapy"] = (
                    "in the first half year" if her.chemotherapy == USUAL_CHEMOTHERAPY else years
                )
            if not self.two:
                inputs = own
            elif own:
                inputs[f"For {model.label}"] = "; ".join(f"{name}: {text}" for name, text in own.items())
        return inputs | ({"Already free of metastasis": f"{given_years:g} years"} if given_years else {})

    def remarks(self, patients: Sequence[Patient], given_years: float = 0) -> list[str]:
        """The answer's last lines: any untested schedule, and how the two models differ."""
        lines = self._untested(patients, given_years)
        if self.two:
            differences = [self._verdict(), *(self._takes(model, patients[0]) for model in self.models[::-1])]
            lines += filter(None, [" ".join(filter(None, differences))])
        return lines

    def warnings(
        self, patients: Sequence[Patient], last_year: float = 0, given_years: float = 0
    ) -> list[str]:
        """What must stand beside the answer, and is not in `remarks`."""

        def own(model: Model) -> list[str]:
            said = self._untested(patients, given_years)
            said += [text.format(model.name) for text in (caveats.NO_SCREENS, caveats.ER_ASSUMED) if self.two]
            hers = [self.taken(model, patient) for patient in patients]
            return [
                text for text in scenario_warnings(model, hers, last_year, given_years) if text not in said
            ]

        return self._attributed(own)

    def limits(self, topic: str, warnings: Sequence[str]) -> list[str]:
        """Each model's limits on its curves and on this topic, less those that are among the warnings."""

        def own(model: Model) -> list[str]:
            return [*(caveats.limits_on(model, topic) if topic else ()), *caveats.prediction_limits(model)]

        return [limit for limit in self._attributed(own) if limit not in warnings]

    def _attributed(self, texts_of: Callable[[Model], list[str]]) -> list[str]:
        """A text that holds for only one of the models names it."""
        texts = [texts_of(model) for model in self.models]
        return _once(
            text
            if model.name in text or all(text in other for other in texts)
            else f"Under {self.name(model)}: {text}"
            for model, own in zip(self.models, texts, strict=True)
            for text in own
        )

    def _untested(self, patients: Sequence[Patient], given_years: float) -> list[str]:
        return _once(
            text
            for model in self.models
            for text in caveats.untested_among(model, [self.taken(model, p) for p in patients], given_years)
        )

    def _verdict(self) -> str:
        counts: list[str] = []
        agreeing = []
        for model in (model for model in self.models[::-1] if model.takes_therapy):
            trials = compare_trials(model)
            inside, tested = trials.agrees.sum(), np.isfinite(trials.ratios.estimate).sum()
            agreeing += [self.name(model)] * bool(inside >= AGREES * tested)
            fitted = ", to which it was fitted" * trials.fitted
            score = f"{inside} of {tested}"
            counts.append(f"{self.name(model)} {score if counts else f'matches {score} results'}{fitted}")
        who = ("Neither model agrees", f"Only {''.join(agreeing)} agrees", "Both models agree")[len(agreeing)]
        return f"{who} with the trials of therapy: {', and '.join(counts)}." if counts else ""

    def _takes(self, model: Model, patient: Patient) -> str:
        parts = ["assumes ER-positive cancer"] * (model.er_positive_only and "er" not in patient.covariates)
        if dropped := left_out(model, patient):
            parts.append(f"leaves her {listed(dropped)} out")
        return f"The model {self.name(model)} {' and '.join(parts)}." if parts else ""


def _described(column: str, value: Any) -> str:
    return counted(value, "node", "g") if column == "nodes" else f"{column} {cell(value)}"


def _once(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
