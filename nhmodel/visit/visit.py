"""A woman at a clinic visit, free of metastasis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient
from nhmodel.breast.model.screening import Mode, regular_screens
from nhmodel.breast.model.treatment import (
    Episodes,
    Periods,
    Treatment,
    checked_drug,
    checked_episodes,
    format_episodes,
)
from nhmodel.breast.predict.as_taken import as_taken, on_drug
from nhmodel.errors import InputError, checked_count, checked_number
from nhmodel.prognosis.other_causes import AGE_RANGE
from nhmodel.visit.notation import years_in

MAX_YEARS_SINCE_DIAGNOSIS = 30
MAX_NODES = 100
OWN_COLUMNS = ("age", "nodes", "grade")  # a visit has fields for these, and gives them to a model that asks

# What an unknown may be, with its assumed share: roughly as among the trials' women.
POSSIBLE = {"nodes": {0: 0.56, 2: 0.29, 5: 0.11, 10: 0.04}, "grade": {1: 0.2, 2: 0.5, 3: 0.3}}


@dataclass(frozen=True)
class Visit:
    """What is known today. `patient.therapy` is her therapy so far; an open episode runs until today.

    `detection` matters only if her screening history is unknown: it places the screens of a regular
    attender. `nodes`, `grade` and the age go to the model if it takes them. `postmenopausal`, at
    diagnosis, decides whether CTS5 applies. `drug` is that of each episode and plan that names none.
    None is unknown.

    >>> visit = Visit(Patient(20, (2, 4, 6), therapy=[(0, 2), (2.5, None)]), age_at_diagnosis=60)
    >>> visit.therapy, visit.years_of_therapy
    (((0.0, 2.0), (2.5, 5.0)), 4.5)
    """

    patient: Patient
    _: KW_ONLY
    age_at_diagnosis: float
    years_since_diagnosis: float = 5
    detection: Mode | None = None
    nodes: int | None = None
    grade: int | None = None
    postmenopausal: bool | None = None
    drug: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.patient, Patient):
            raise InputError(f"The patient is {self.patient!r}, but must be a Patient.")
        today = checked_number(
            self.years_since_diagnosis, "The time since diagnosis", 0, MAX_YEARS_SINCE_DIAGNOSIS, "years"
        )
        age = checked_number(self._stated("age", self.age_at_diagnosis), "The age at diagnosis", *AGE_RANGE)
        nodes, grade = self._stated("nodes", self.nodes), self._stated("grade", self.grade)
        vars(self).update(
            years_since_diagnosis=today,
            age_at_diagnosis=age,
            nodes=None if nodes is None else checked_count(nodes, "The number of nodes", 0, MAX_NODES),
            grade=None if grade is None else checked_count(grade, "The grade", 1, 3),
            drug=None if self.drug is None else checked_drug(self.drug),
        )
        for name, allowed in (
            ("detection", ("screen", "symptomatic")),
            ("postmenopausal", (True, False)),
        ):
            if (value := getattr(self, name)) is not None and value not in allowed:
                raise InputError(f"The {name} is {value!r}, but must be {allowed[0]!r} or {allowed[1]!r}.")
        for start, stop, *_ in self.patient.therapy:
            if start > today or today < stop < math.inf:
                raise InputError(
                    f"The therapy so far includes years {format_episodes([(start, stop)])}, but today is "
                    f"year {today:g}. If she is still on it, leave the end open, as in 0-, and give what is "
                    "still to come as a plan."
                )

    def _stated(self, column: str, value: Any) -> Any:
        """A value may come here or as the patient's covariate, but must not come as two."""
        try:
            covariate = float(self.patient.covariates[column])
        except (KeyError, TypeError, ValueError):  # none, or a category that only its model can read
            return value
        if value is not None and covariate != checked_number(value, column):
            raise InputError(f"'{column}' is given as both {value} and {covariate:g}. Give it once.")
        return covariate

    @cached_property
    def therapy(self) -> Episodes:
        """The episodes so far, closed at today."""
        today = self.years_since_diagnosis
        named = on_drug(self.patient.therapy, self.drug)
        return tuple((start, min(stop, today), *drug) for start, stop, *drug in named if start < today)

    @cached_property
    def years_of_therapy(self) -> float:
        return years_in(self.therapy)

    @property
    def on_therapy(self) -> bool:
        return bool(self.therapy) and self.therapy[-1][1] == self.years_since_diagnosis

    @property
    def current_drug(self) -> str | None:
        """The drug that she took last, or else the one that she is to start."""
        named = [episode[2] for episode in self.patient.therapy[-1:] if len(episode) > 2]
        return named[0] if named else self.drug

    @property
    def age_today(self) -> float:
        return self.age_at_diagnosis + self.years_since_diagnosis

    @property
    def since_2000(self) -> bool:
        return str(self.patient.covariates.get("since_2000")).lower() not in ("0", "0.0", "false")

    @property
    def er_negative(self) -> bool:
        return str(self.patient.covariates.get("er")).lower() in ("0", "0.0", "false", "negative")

    def histories(self, model: Model) -> dict[str, tuple[float, ...] | None]:
        """Her screening history; or, if it is unknown, the two ends between which it lies.

        The model's prediction from size alone equals the first end's.
        """
        if not model.takes_screening:
            return {"not used": None}
        if self.patient.screens_years_before is not None:
            return {"as given": self.patient.screens_years_before}
        return {"never screened": (), "regularly screened": regular_screens(self.detection or "symptomatic")}

    def unknown(self, model: Model) -> list[str]:
        """Which of her nodes and grade this model needs, and nobody has given."""
        wanted = {item.column for item in model.inputs if not item.levels or item.column == "grade"}
        return [
            c for c in POSSIBLE if c in wanted - set(self.patient.covariates) and getattr(self, c) is None
        ]

    def possibilities(
        self, model: Model, screens: tuple[float, ...] | None
    ) -> tuple[np.ndarray, list[Patient]]:
        """The share of each woman whom she may be, and those women, untreated, the least advanced first."""
        unknown = self.unknown(model)
        every = [
            dict(zip(unknown, values, strict=True)) for values in product(*(POSSIBLE[c] for c in unknown))
        ]
        shares = [math.prod(POSSIBLE[column][value] for column, value in each.items()) for each in every]
        size = self.patient.diameter_mm
        return np.array(shares), [Patient(size, screens, (), self._covariates(model, each)) for each in every]

    def following(self, episodes: Episodes, model: Model, screens: tuple[float, ...] | None) -> Patient:
        """Her as the model sees her, with this history, if she takes these episodes from today."""
        size, chemotherapy = self.patient.diameter_mm, self.patient.chemotherapy
        therapy = _continued(self.therapy, self.years_since_diagnosis, episodes)
        return as_taken(model, Patient(size, screens, therapy, self._covariates(model, {}), chemotherapy))

    def treatment(self, schedules: Sequence[Episodes], model: Model) -> Treatment:
        """Her treatment from diagnosis on, with each of these schedules from today."""
        her = self.following((), model, None)
        return _treatment(her.therapy, her.chemotherapy, self.years_since_diagnosis, tuple(schedules))

    def _covariates(self, model: Model, supposed: Mapping[str, int]) -> dict[str, Any]:
        """Her patient's, with her age, nodes and grade where the model takes them."""
        known = {"age": self.age_at_diagnosis, "nodes": self.nodes, "grade": self.grade, **supposed}
        covariates = dict(self.patient.covariates)
        for item in model.inputs:
            if (value := known.get(item.column)) is not None:
                covariates.setdefault(item.column, f"{value:g}" if item.levels else value)
        return covariates


def _continued(past: Episodes, today: float, plan: Episodes) -> Episodes:
    return (*past, *((today + start, today + stop, *drug) for start, stop, *drug in plan))


@lru_cache(64)
def _treatment(
    past: Episodes, chemotherapy: Episodes, today: float, plans: tuple[Episodes, ...]
) -> Treatment:
    therapies = [checked_episodes(_continued(past, today, plan)) for plan in plans]
    return Treatment(Periods.of(therapies), Periods.of([chemotherapy] * len(plans)))
