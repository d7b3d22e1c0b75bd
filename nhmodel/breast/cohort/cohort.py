"""A checked cohort, as arrays. `read_cohort` and `simulate` make one."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nhmodel.breast.cohort import model_inputs
from nhmodel.breast.cohort.model_inputs import POSITIVE_NODES
from nhmodel.breast.cohort.size_classes import USUAL_SPREAD, fitted_spread
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.treatment import (
    MAX_YEARS,
    Episodes,
    Periods,
    checked_episodes,
)
from nhmodel.errors import InputError, checked_number
from nhmodel.plurals import counted
from nhmodel.tables.exclusions import Exclusions

MAX_PATIENTS = 2_000_000

UNKNOWN, SYMPTOMATIC, SCREEN = -1, 0, 1  # codes of `Cohort.detection`
COLUMNS_THAT_MODELS_READ = (
    *("hormone_therapy", "chemotherapy", "node_positive"),
    *("entry_years", "case_weight", "diameter_min_mm", "diameter_max_mm"),
)

_ENOUGH_COUNTED = 100  # node-positive women, for the cohort to give its own spread of counts


class Spreads(NamedTuple):
    """What a cohort as a whole says of a size within its class, and of a count that is only positive."""

    log_diameter: tuple[float, float]  # mean and SD
    positive_nodes: tuple[tuple[float, ...], tuple[float, ...]]  # counts and their frequencies


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Cohort:
    """One entry per patient in each array.

    Where `columns` give her a size class, `diameter_mm` is typical of it, and serves only for display.
    """

    name: str
    diameter_mm: np.ndarray
    followup_years: np.ndarray
    metastasis: np.ndarray  # bool; with no follow-up, it was found at diagnosis
    detection: np.ndarray  # SCREEN, SYMPTOMATIC, or UNKNOWN for both mode and history
    screens_years_before: np.ndarray  # (patients, most screens), most recent first, padded with NaN
    therapy: Periods | None  # None is unknown, which is not untreated
    columns: pd.DataFrame  # `id` and all other columns, for strata and covariates; indexed from 0
    endpoint: str = "distant metastasis"  # what `metastasis` records
    synthetic: bool = False
    assumed_therapy: Episodes | None = None  # set by `assuming_therapy`
    excludes_metastasis_at_diagnosis: bool | None = None  # None: true if it has no such patient
    followup_rounding: tuple[float, float] = (0, 0)  # a true time may be this much earlier, or later
    size_limits_mm: tuple[float, float] = (0, np.inf)  # outside which no tumour could enter it
    whole_spreads: Spreads | None = None  # of the cohort that this is a part of
    exclusions: tuple[Exclusions, ...] = ()  # what became of each table's rows, the patients' first
    notes: tuple[str, ...] = ()  # what was assumed in making it, to show wherever it is used

    def __len__(self) -> int:
        return len(self.diameter_mm)

    def __repr__(self) -> str:
        return f"<Cohort {self.label}: {len(self):,} patients, {self.metastasis.sum():,} metastases>"

    @property
    def label(self) -> str:
        """The name, marked if synthetic, to show wherever the cohort is used."""
        marked = "synthetic" in self.name.lower()
        return f"{self.name} (synthetic)" if self.synthetic and not marked else self.name

    @cached_property
    def digest(self) -> str:
        """A short hash by which a fitted model knows these patients again, in any order, by any name."""
        parts = (self.diameter_mm, self.followup_years, self.followup_years[self.metastasis])
        rounded = np.concatenate([np.sort(part) for part in parts]).round(4)
        return hashlib.sha256(rounded.tobytes()).hexdigest()[:12]

    def describe(self) -> str:
        events = f"{self.metastasis.sum():,} with {self.endpoint}"
        return f"{self.label}: {len(self):,} patients, {events}."

    @property
    def found_at_diagnosis(self) -> np.ndarray:
        rounded_down = self.excludes_metastasis_at_diagnosis and self.followup_rounding[1] > 0
        return self.metastasis & (self.followup_years == 0) & (not rounded_down)

    @property
    def followup_limits(self) -> tuple[np.ndarray, np.ndarray]:
        """The earliest and latest that each rounded time may truly be."""
        (early, late), entry = self.followup_rounding, self.entry_years
        return np.maximum(self.followup_years - early, entry), np.maximum(self.followup_years + late, entry)

    @property
    def entry_years(self) -> np.ndarray:
        """Since when each was observed. A metastasis before then would have kept her out of the cohort."""
        return self.numbers("entry_years", 0)

    @property
    def case_weight(self) -> np.ndarray:
        """How many women each stands for."""
        return self.numbers("case_weight", 1)

    @property
    def weighted(self) -> bool:
        return bool((self.case_weight != 1).any())

    @property
    def diameter_limits_mm(self) -> tuple[np.ndarray, np.ndarray]:
        """The ends of each size class; both are her diameter if that is exact."""
        exact = self.diameter_mm
        return self.numbers("diameter_min_mm", exact), self.numbers("diameter_max_mm", exact)

    @property
    def sizes_explained(self) -> np.ndarray:
        """Whose size can be part of a likelihood: her history is known, and she entered at diagnosis."""
        return (self.detection != UNKNOWN) & (self.entry_years == 0)

    @cached_property
    def spreads(self) -> Spreads:
        if self.whole_spreads:
            return self.whole_spreads
        (low, high), nodes = self.diameter_limits_mm, self.numbers("nodes", 0)
        sizes = fitted_spread(low, high, self.case_weight) if (low < high).any() else USUAL_SPREAD
        if (nodes > 0).sum() < _ENOUGH_COUNTED:
            return Spreads(sizes, POSITIVE_NODES)
        counts, frequencies = np.unique(nodes[nodes > 0].clip(max=POSITIVE_NODES[0][-1]), return_counts=True)
        return Spreads(sizes, (tuple(counts.tolist()), tuple(frequencies.tolist())))

    @property
    def free_at_entry(self) -> bool:
        """Whether women with metastasis at diagnosis were left out, so that a fit conditions on that."""
        stated = self.excludes_metastasis_at_diagnosis
        return not self.found_at_diagnosis.any() if stated is None else stated

    def subset(self, rows: Any) -> "Cohort":
        """The patients picked by a mask, a slice or positions. The cohort's settings carry over."""
        rows = rows if isinstance(rows, slice) else np.asarray(rows)
        return replace(
            self,
            diameter_mm=self.diameter_mm[rows],
            followup_years=self.followup_years[rows],
            metastasis=self.metastasis[rows],
            detection=self.detection[rows],
            screens_years_before=self.screens_years_before[rows],
            therapy=None if self.therapy is None else self.therapy[rows],
            columns=self.columns.iloc[rows].reset_index(drop=True),
            excludes_metastasis_at_diagnosis=self.free_at_entry,
            whole_spreads=self.spreads if {"diameter_min_mm", "node_positive"} & set(self.columns) else None,
        )

    def from_landmark(self, years: float) -> "Cohort":
        """Those still followed and free of metastasis then, who enter no earlier."""
        years = checked_number(years, "The landmark", 0, MAX_YEARS, "years after diagnosis")
        if years >= self.followup_years.max():
            raise InputError(
                f"The landmark is {years:g} years, but follow-up reaches only "
                f"{self.followup_years.max():.3g}. "
                "Choose an earlier one."
            )
        late = replace(self, columns=self.columns.assign(entry_years=np.maximum(self.entry_years, years)))
        return late.subset(self.followup_years > years)

    def assuming_therapy(self, episodes: Any) -> "Cohort":
        """This cohort, which has no therapy dates, with one schedule for the treated; () is untreated."""
        if self.therapy is not None:
            raise InputError("This cohort has its own therapy dates, so no schedule can be assumed.")
        return replace(self, assumed_therapy=checked_episodes(episodes))

    def unknown_histories(self, model: Model) -> list[str]:
        """A note on those who lack the screening history that this model takes, if any do."""
        unknown = int((self.detection == UNKNOWN).sum()) * model.takes_screening
        note = f"The screening history of {counted(unknown, 'patient')} is unknown, so none is used for them."
        return [note] if unknown else []

    def numbers(self, name: str, otherwise: Any) -> np.ndarray:
        """A numeric column, with `otherwise` wherever it is absent or empty."""
        if name not in self.columns or self.columns[name].dtype.kind not in "iuf":
            return np.full(len(self), otherwise, dtype=float)
        given = self.columns[name].to_numpy(float, na_value=np.nan)
        return np.where(np.isnan(given), otherwise, given)

    def flags(self, name: str) -> np.ndarray:
        """A column of 1 and 0, with NaN wherever it is absent or empty."""
        if name not in self.columns:
            return np.full(len(self), np.nan)
        column = self.columns[name]
        if not (valid := column.isna() | column.isin((0, 1))).all():
            raise InputError(f"In the cohort, {name} is {column[~valid].iloc[0]}, but must be 1, 0 or empty.")
        return column.to_numpy(float, na_value=np.nan)

    treatment_for = model_inputs.treatment_for
    assumptions_for = model_inputs.assumptions_for
    inputs_for = model_inputs.inputs_for
    uncounted_for = model_inputs.uncounted_for
    unusable_for = model_inputs.unusable_for
    complete_for = model_inputs.complete_for
