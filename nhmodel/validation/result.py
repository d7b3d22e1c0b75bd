"""The result of a validation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.shown import Shown
from nhmodel.validation import tables
from nhmodel.validation.request import Request

TABLES = (*tables.COLUMNS, "models")
EVERYONE = "all women"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Validation(Shown):
    """Scores at `years`, among those free of the event at `given_years`. Tables begin with `model`.

    - `models`: status, endpoint, endpoint_matches, in_sample, population, grouped_by, notes and `scored`.
    - `scores`: each score's estimate, lower and upper, with the model's status and flags.
    - `differences`: the AUC and Harrell's C minus those of `reference` in the same women, paired.
    - `over_time`: the AUC and Brier score at five times up to `years`.
    - `calibration`, `calibration_curve` and `groups`: predicted and observed shares free of the event, by
      predicted risk, smoothed, and by risk group. Observed is NaN where nobody was followed that long.
    - `decision`: net benefit by threshold. The rows of `estimator` take everyone as positive.
    - `curves` and `at_risk`: observed curves by risk group, and their numbers at risk.

    A model for ER-positive cancer alone, or for death, is scored in one of `parts`, where the other models
    are scored again on the same women. Its own rows are in these tables too. Only rows with the same `among`
    can be compared. `events` counts all follow-up, and `known` those whose status at `years` is known.
    """

    shown_by = "nhmodel.report.validation.scores:validation_report"

    request: Request
    rows: np.ndarray  # which of the cohort's patients were scored
    cohort_label: str
    among: str
    endpoint: str
    estimator: str  # the name of the rows that hold what was observed
    years: float
    given_years: float
    patients: int
    events: int
    known: int
    left_out: dict[str, int]
    skipped: dict[str, str]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    reference: str
    models: pd.DataFrame
    scores: pd.DataFrame
    differences: pd.DataFrame
    over_time: pd.DataFrame
    calibration: pd.DataFrame
    calibration_curve: pd.DataFrame
    decision: pd.DataFrame
    groups: pd.DataFrame
    curves: pd.DataFrame
    at_risk: pd.DataFrame
    parts: tuple["Validation", ...] = ()

    def __repr__(self) -> str:
        return f"<Validation on {self.cohort_label} at year {self.years:g}: {', '.join(self.models.model)}>"

    @property
    def sections(self) -> list["Validation"]:
        """Itself without its parts' rows, and then each part: within each, all rows can be compared."""
        if not self.parts:
            return [self]
        own: Any = {name: (table := getattr(self, name))[table.among == self.among] for name in TABLES}
        return [replace(self, parts=(), **own), *self.parts]

    def scored_in(self, part: "Validation") -> list[str]:
        """The models that are scored first in this one of its `sections`."""
        return self.models.model[self.models.among == part.among].tolist()

    def with_parts(self, parts: list["Validation"]) -> "Validation":
        result = self
        for part in parts:
            new = set(part.models.model) - set(result.models.model)
            joined: Any = {}
            for name in TABLES:
                old, added = getattr(result, name), (table := getattr(part, name))[table.model.isin(new)]
                filled = [rows for rows in (old, added) if len(rows)]
                joined[name] = pd.concat(filled or [old], ignore_index=True)
            result = replace(result, parts=(*result.parts, part), **joined)
        return result
