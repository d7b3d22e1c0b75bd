"""Curves for several patients at once, as stacks that `stats.delta.interval` turns into intervals."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from nhmodel.breast.model.dormancy import DORMANCY
from nhmodel.breast.model.mechanism import Values
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.parameters import through_growth_alone
from nhmodel.breast.model.patient import Patient, treatment_of
from nhmodel.breast.model.slowing import Clock
from nhmodel.breast.model.treatment import MAX_YEARS, Treatment
from nhmodel.breast.predict.arrival import Arrival, arrival
from nhmodel.breast.predict.rate_sum import RateSum
from nhmodel.errors import InputError, checked_number

CACHE_BYTES = 8_000_000


@dataclass(frozen=True, eq=False)
class Curves:
    """Each method returns a stack shaped (parameter sets, patients, times).

    If `crossed`, every tumour is put on every treatment: S is (parameter sets, tumours, treatments, times).
    """

    table: Arrival | RateSum
    treatment: Treatment
    carryover: bool
    _: KW_ONLY
    crossed: bool = False

    def unconditional(self, years: Any) -> np.ndarray:
        """S(w), which counts metastases found at diagnosis too."""
        return self.at(checked_years(years))

    def at(self, years: np.ndarray, held_years: float = 0) -> np.ndarray:
        """S at times that broadcast against (patients, 1), or `held_years` later with her state then held."""
        values = self.table.values
        clock = Clock.of(
            self.treatment.therapy, self.carryover and bool((values.carryover_slowing != 1).any())
        )
        if self.crossed:
            values = values.each(lambda value: value[..., None])
        reading = clock.at(values, years)
        if held_years:
            reading = reading + clock.speed(values, years + 1e-9) * held_years
        return self.table.survival(self.treatment, self.carryover, years + held_years, reading)

    def survival(self, years: Any, given_years: float = 0) -> np.ndarray:
        """S(w) / S(w0), which is 1 up to w0."""
        given = checked_number(given_years, "The time already free of metastasis", 0, MAX_YEARS, "years")
        both = self.unconditional(np.append(given, np.maximum(checked_years(years), given)))
        return np.minimum(both[..., 1:] / _possible(both[..., :1]), 1).clip(0)

    def hazard(self, years: Any) -> np.ndarray:
        """f(w) / S(w), per year. At diagnosis it is the hazard just after."""
        times = np.maximum(checked_years(years), 1e-12)
        return self.table.falling(self.treatment, self.carryover, times) / _possible(self.at(times))

    def latent(self, years: Any) -> dict[str, np.ndarray]:
        """For one patient, (parameter sets, times): `latent`, and any `growing` and `dormant`."""
        chances = self.table.latent(self.treatment, self.carryover, checked_years(years))
        return chances if DORMANCY.is_in(self.table.values) else {"latent": chances["latent"]}


def tabulate(
    values: Values, diameter_mm: np.ndarray, screens: np.ndarray, fine: bool = True
) -> Arrival | RateSum:
    """Tumours of these diameters and lags of negative screens, ready for any treatment.

    This is the one place that chooses the special case.
    """
    return (arrival if through_growth_alone(values) else RateSum.of)(values, diameter_mm, screens, fine)


def curves(model: Model, patients: Sequence[Patient], carryover: bool | None = None) -> Curves:
    """The curves of these patients. Carryover is as the model says, unless given."""
    check_applies(model, patients)
    tumours = _tumours(model, patients)
    table = _tabulate(model, tumours[:1] if len(set(tumours)) == 1 else tumours, True, True)
    return Curves(table, treatment_of(patients), checked_carryover(model, carryover))


def crossed(
    model: Model, women: Sequence[Patient], treatment: Treatment, fine: bool = True, intervals: bool = True
) -> Curves:
    """Each woman's curves on each treatment, in place of her own.

    If not `fine` they are the coarse sums that serve cohorts: within 0.1 per 100, and several times quicker.
    """
    check_applies(model, women)
    table = _tabulate(model, _tumours(model, women), fine, intervals)
    return Curves(table, treatment, model.carryover, crossed=True)


def check_applies(model: Model, patients: Sequence[Patient]) -> None:
    """Refuse a question that the model cannot answer."""
    if not isinstance(model, Model):
        if isinstance(getattr(model, "model", None), Model):
            raise InputError(f"The model is a {type(model).__name__}. Give its .model.")
        raise InputError(f"The model is {model!r}. Open it first, with load_model.")
    for patient in patients:
        if not isinstance(patient, Patient):
            raise InputError(f"The patient is a {type(patient).__name__}. Give one as Patient(20, ...).")
        if model.er_positive_only and (er := patient.covariates.get("er")) not in (None, 1):
            if er != 0:
                raise InputError(f"er is {er!r}, but must be 1 (positive) or 0 (negative), or be left out.")
            raise InputError(
                f"er is {er}, but the model {model.name} describes ER-positive cancer "
                "only (er 1). For ER-negative cancer, use metabric."
            )
    if not model.takes_chemotherapy and any(patient.chemotherapy for patient in patients):
        raise InputError(
            f"The model {model.name} has no chemotherapy effect. Use synthesis, or leave chemotherapy out."
        )
    if not model.takes_therapy and any(patient.therapy for patient in patients):
        raise InputError(
            f"The model {model.name} has no therapy effect, so it cannot answer a therapy question. "
            "Use stockholm or a model fitted with therapy dates, or leave therapy out."
        )
    if not model.takes_screening and any(patient.screens_years_before for patient in patients):
        raise InputError(
            f"The model {model.name} was fitted without screening histories, so it takes none. "
            "Leave the screens out, or use stockholm or cahres."
        )
    for item in model.inputs:
        if item.default is None and any(item.column not in patient.covariates for patient in patients):
            needed = [each for each in model.inputs if each.default is None]
            raise InputError(
                f"The model {model.name} needs the covariate '{item.column}' ({item.label}). Give "
                f"covariates={ {each.column: each.typical for each in needed} } with her values, or on the "
                f"command line {' '.join(f'--covariate {each.column}={each.typical}' for each in needed)}."
            )


def checked_carryover(model: Model, carryover: Any) -> bool:
    if carryover not in (None, True, False):
        raise InputError(
            f"carryover is {carryover!r}, but must be True, False or None. "
            "Set its strength with model.edit(carryover_slowing=...)."
        )
    return model.carryover if carryover is None else bool(carryover)


def checked_years(years: Any) -> np.ndarray:
    try:
        times = np.array(years, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        raise InputError(f"The years are {years!r}, but must be numbers, such as [5, 10].") from None
    if times.ndim > 1 or not times.size:
        raise InputError("The years must be a list of one or more numbers, such as [5, 10].")
    for extreme in (times.min(), times.max()):
        checked_number(extreme, "A time after diagnosis", 0, MAX_YEARS, "years")
    return times


def _possible(survival: np.ndarray) -> np.ndarray:
    if survival.min() < 1e-9:
        raise InputError(
            "With these values almost nobody is free of metastasis then. Lower the seeding scale."
        )
    return survival


def _tumours(model: Model, patients: Sequence[Patient]) -> tuple[tuple[Any, ...], ...]:
    """Each one's diameter, her screens, and then her value of each of the model's inputs."""
    return tuple(
        (
            patient.diameter_mm,
            patient.screens_years_before or (),
            *(patient.covariates.get(item.column, item.default) for item in model.inputs),
        )
        for patient in patients
    )


@cached(LRUCache(CACHE_BYTES, getsizeof=lambda table: table.nbytes), lock=Lock())
def _tabulate(
    model: Model, tumours: tuple[tuple[Any, ...], ...], fine: bool, intervals: bool
) -> Arrival | RateSum:
    sizes, histories, *inputs = zip(*tumours, strict=True)
    screens = np.full((len(tumours), max(map(len, histories))), np.nan)
    for row, lags in zip(screens, histories, strict=True):
        row[: len(lags)] = lags
    columns = {item.column: column for item, column in zip(model.inputs, inputs, strict=True)}
    return tabulate(model.values(columns, model.stack if intervals else None), np.array(sizes), screens, fine)
