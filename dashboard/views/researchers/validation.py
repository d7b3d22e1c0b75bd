"""Every model that fits a cohort's columns, scored on it or pooled over several."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import param

from dashboard.forms.form import Group
from dashboard.forms.parameters import Action, File, menu, multiple_menu
from dashboard.inputs.cohort import FILE, GBSG2, CohortView, cohort_menu
from dashboard.page.downloads import Download
from dashboard.settings import offered_models
from dashboard.state.scenario import Fields
from dashboard.state.workspace import Workspace
from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.deaths import records_deaths
from nhmodel.breast.cohort.reading import read_cohort
from nhmodel.breast.cohort.strata import stratifying_columns
from nhmodel.breast.model.file import BUILT_IN
from nhmodel.breast.model.notation import parse_therapy
from nhmodel.errors import InputError
from nhmodel.forecast.parameter_set import ParameterSet
from nhmodel.prognosis.oxford.model import OxfordModel
from nhmodel.report.bundle.bundle import bundle_bytes
from nhmodel.report.parts.content import Text
from nhmodel.report.parts.report import Report
from nhmodel.report.validation.pooled import pooled_report
from nhmodel.report.validation.scores import QUESTION, validation_report
from nhmodel.tables.source import Upload
from nhmodel.validation.own_predictions import KINDS, prediction_columns
from nhmodel.validation.oxford_cohort import recorded
from nhmodel.validation.pooling import PooledValidation, validate_cohorts
from nhmodel.validation.predictors import named_predictors
from nhmodel.validation.recalibration import recalibrate
from nhmodel.validation.result import Validation
from nhmodel.validation.validation import validate

_USUAL = "usual"
_PERIODS = {"unknown": None, "since": True, "before": False}
_COLUMN_MENUS = ("predictions", "split_by", "baseline_by")
_FIRST_MODELS = ("stockholm", "cahres", "metabric")


class ValidationView(CohortView):
    question = QUESTION
    how_to_read = (
        "Ranking asks whether the women whom a model calls high-risk have the event sooner. Harrell's C uses "
        "all of follow-up, and the AUC the status in one year. A difference whose interval holds 0 may be "
        "chance.",
        "Calibration asks whether the predicted chances are right. A model can rank well and still be far "
        "too optimistic, as it must be if the cohort counts more kinds of event than the model predicts.",
        "A model for ER-positive cancer, or for death, has tables of its own, in which the other models are "
        "scored again on the same women. Compare scores only within one table.",
        "Your own models are scored too: those in your workspace, and those that you have edited.",
    )
    unlisted = ("own",)

    cohort = cohort_menu(GBSG2)
    own = multiple_menu(label="Your models")
    years = param.Number(
        5, bounds=(0.5, 50), softbounds=(1, 15), step=0.5, label="Score at year", doc="Years after diagnosis."
    )
    given_years = param.Number(
        0,
        bounds=(0, 30),
        softbounds=(0, 10),
        step=0.5,
        label="Years already free",
        doc="Scores only the women still free of the event then. CTS5 is scored from year 5 to year 10.",
    )
    assumed_therapy = param.String(
        label="Planned therapy (years)",
        doc="For models with a therapy effect, such as 0-5 or none. It goes to the women who were treated, "
        "or to everyone if the cohort does not say who was. Left empty, the treated get their planned years, "
        "or 5.",
    )
    without = multiple_menu(
        label="Leave out",
        doc="All models are scored on the same women, so one that needs a patchy column costs the others "
        "patients.",
    )
    first = menu(
        _USUAL,
        label="First model",
        doc="It gets curves by risk group, and intervals in the calibration plot.",
    )
    second = menu(_USUAL, label="Second model", doc="It gets the same, to compare with the first.")
    competing_death = param.Boolean(
        label="Death competes", doc="Score the risk of the event before death, by Aalen–Johansen."
    )
    period = param.Selector(
        objects={"As each model assumes": "unknown", "In 2000 or later": "since", "Before 2000": "before"},
        label="Diagnosed",
        doc="This cohort has no year of diagnosis, and synthesis gives a lower risk since 2000.",
    )
    predictions = multiple_menu(
        label="Your own predictions", doc="Columns of your file that predict the event by the year scored."
    )
    prediction_kind = param.Selector(
        objects={text.capitalize(): kind for kind, text in KINDS.items()}, label="Those columns hold"
    )
    split_by = menu(
        label="Split by", doc="Each centre or period is scored as a cohort, and the scores pooled."
    )
    further = File(label="A further cohort", doc="A table that needs no mapping, such as Data downloads.")
    baseline_by = menu(
        label="Baseline table by", doc="The groups of the first table in the manuscript bundle."
    )
    recalibrate_now = Action(label="Recalibrate the first model", precedence=1)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._files: list[Download] = []

    def controls(self) -> list[Group]:
        return [
            Group("", ["cohort", self.picker, "years", "given_years", "competing_death", "period"]),
            Group("Models", ["without", "assumed_therapy", "predictions", "prediction_kind"]),
            Group("Shown in detail", ["first", "second", "recalibrate_now"]),
            Group("Pool several cohorts", ["split_by", "further"], folded=True),
            Group("For the manuscript", ["baseline_by"], folded=True),
        ]

    def hidden(self) -> set[str]:
        cohort = self.cohort_at_hand()
        unused = {"prediction_kind": not self.predictions, "recalibrate_now": self._pooling}
        if cohort is not None:
            unused["competing_death"] = not records_deaths(cohort) or "death" in cohort.endpoint.lower()
            unused["period"] = bool(recorded(cohort, ["since_2000"])) and not self.further
            unused["predictions"] = not self.predictions and not self.param.predictions.objects
        return super().hidden() | {name for name, hide in unused.items() if hide}

    def takes(self, following: Fields) -> Fields:
        return super().takes(following) | {"own": ",".join(self._in_workspace())}

    def upgraded(self, fields: Fields) -> Fields:
        """A link from before `own` scored the built-in models of its day, and no later one."""
        if "own" in fields or "without" not in fields:
            return fields
        left_out = [
            *filter(None, fields["without"].split(",")),
            *(name for name in BUILT_IN if name not in _FIRST_MODELS),
        ]
        return fields | {"without": ",".join(dict.fromkeys(left_out))}

    def reset(self, wholly: bool = False) -> None:
        super().reset(wholly)
        self.apply({"own": ",".join(self._in_workspace())})

    def from_files(self) -> set[str]:
        public = {_USUAL, *(predictor.name for predictor in named_predictors(_public_models().values()))}
        columns = {name for name in _COLUMN_MENUS if getattr(self, name) and self.cohort == FILE}
        return columns | {name for name in ("first", "second") if getattr(self, name) not in public}

    def settle(self) -> None:
        super().settle()
        self.offer("own", {key: key for key in self._own_models()})
        self.offer("without", {getattr(model, "label", key): key for key, model in self._models().items()})
        if (cohort := self.cohort_at_hand()) is not None:
            groups = {name: name for name in stratifying_columns(cohort)}
            self.offer(
                "predictions", {name: name for name in prediction_columns(cohort) if self.cohort == FILE}
            )
            self.offer("split_by", {"Nothing": ""} | groups)
            self.offer("baseline_by", {"Default": ""} | groups)

    def report(self) -> Report:
        cohort, unused = self.chosen_cohort(), self.hidden()
        options = {
            "models": tuple(model for key, model in self._models().items() if key not in self.without),
            "years": self.years,
            "given_years": self.given_years,
            "assume_therapy": parse_therapy(self.assumed_therapy) if self.assumed_therapy.strip() else None,
            "predictions": tuple(f"{self.prediction_kind}:{column}" for column in self.predictions),
            "competing_death": self.competing_death and "competing_death" not in unused,
            "since_2000": None if "period" in unused else _PERIODS[self.period],
        }
        further = self.given("further")
        public = self.cohort == GBSG2 and not self.own and further is None
        arguments = (cohort, further, self.split_by, tuple(options.items()))
        result = self.computed(_scored, *arguments, label="Scoring", shared=public)
        shown = self._in_detail(result)
        bundle = partial(bundle_bytes, by=self.baseline_by or None, in_detail=shown, **self.origin())
        make = partial(self.workspace.jobs.run, bundle, result)
        self._files = [Download("Manuscript bundle", "validation-bundle.zip", make)]
        if isinstance(result, PooledValidation):
            return pooled_report(result, shown)
        return self._with_recalibration(validation_report(result, shown), result, shown[0])

    def downloads(self) -> list[Download]:
        return self._files

    @property
    def _pooling(self) -> bool:
        return bool(self.split_by or self.further)

    def _in_detail(self, result: Validation | PooledValidation) -> list[str]:
        scored, shown = result.scores.model[result.scores.status.notna()].unique().tolist(), []
        for name, usual, other in (("first", "oxford as treated", scored[0]), ("second", "NPI", scored[-1])):
            usual = usual if usual in scored else other
            self.offer(name, {f"Default: {usual}": _USUAL} | {each: each for each in scored})
            shown.append(usual if getattr(self, name) == _USUAL else getattr(self, name))
        return shown

    def _with_recalibration(self, report: Report, result: Validation, name: str) -> Report:
        """One that is cancelled or refused leaves the scores on show."""
        try:
            model = self.on_press("recalibrate_now", recalibrate, result, name, label="Recalibrating")
        except InputError as error:
            return replace(report, warnings=[f"No model was recalibrated. {error}", *report.warnings])
        if model is None:
            return report
        self.keep(model, model, model.name)
        kept = self.workspace.fits.get(self.kept, model)
        self._files.append(Download("Recalibrated model file", "recalibrated-model.json", kept.to_json))
        done = Text(
            f"Recalibrated: {kept.label}",
            [
                f"Its mean risk by year {result.years:g} is now the observed one. Its ranking and "
                "calibration slope are much as they were. Any view can use it, but only other patients can "
                "validate it."
            ],
            tone="note",
        )
        return replace(report, labels=[*report.labels, *self.kept_labels()], blocks=[done, *report.blocks])

    def _in_workspace(self) -> list[str]:
        fits = self.workspace.fits
        return [
            *(key for key, fit in fits.items() if not isinstance(fit, ParameterSet)),
            *fits.drafts.values(),
        ]

    def _models(self) -> dict[str, Any]:
        return _public_models() | self._own_models()

    def _own_models(self) -> dict[str, Any]:
        """Those of `own` that can be had, by key."""
        fits, models = self.workspace.fits, dict[str, Any]()
        for key in self.own:
            with suppress(InputError):
                models[key] = fits.of(OxfordModel).get(key) or fits.model(key)
        return models


def _public_models() -> dict[str, Any]:
    return {"oxford": "oxford", "NPI": "npi", "CTS5": "cts5", **offered_models(), "PREDICT": "predict"}


def _scored(
    cohort: Cohort, further: Upload | None, by: str, options: Any, progress: Any = None
) -> Validation | PooledValidation:
    if further is None and not by:
        return validate(cohort, progress=progress, **dict(options))
    cohorts = [cohort] if further is None else [cohort, read_cohort(further)]
    return validate_cohorts(cohorts, by=by or None, progress=progress, **dict(options))
