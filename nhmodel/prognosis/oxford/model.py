"""The Oxford model of recurrence-free survival (Campbell et al. 2010), as reconstructed or refitted.

ln T = μ + σ·z, with T in days from surgery, z generalised gamma of shape κ, and μ linear in the terms.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from nhmodel.errors import InputError, checked_number
from nhmodel.prognosis.oxford.factors import FACTORS, TREATMENTS, Columns
from nhmodel.prognosis.oxford.terms import TERMS, design
from nhmodel.stats import delta, generalised_gamma
from nhmodel.tables.saved import FileKind, Savable

DAYS_PER_YEAR = 365.25
MAX_YEARS = 20  # the tail is so heavy that later figures, and the mean, have no meaning
INTERCEPT_MARGIN = 0.10  # of the reconstructed intercept, by judgement


@dataclass(frozen=True, kw_only=True)
class OxfordModel(Savable):
    """`OXFORD` is the published model, and `refit_oxford` gives others.

    `covariance` is that of the intercept, the coefficients, ln σ and κ. `ranges` holds each factor's lowest
    and highest value in the cohort of a refit, and `notes` what its users must know.
    """

    file_kind: ClassVar[FileKind] = FileKind("refitted Oxford model", "kappa", 100_000)

    name: str
    status: Literal["reconstructed", "fitted", "fitted to synthetic data"]
    population: str
    endpoint: str
    followup_years: float
    intercept: float
    coefficients: dict[str, float]
    sigma: float
    kappa: float
    covariance: tuple[tuple[float, ...], ...] | None = None
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    cohort_digest: str = ""

    def __post_init__(self) -> None:
        if unknown := sorted({*self.coefficients} - {*TERMS} | {*self.ranges} - {*FACTORS}):
            raise InputError(f"The Oxford model has no term {', '.join(unknown)}.")
        ordered = {name: self.coefficients[name] for name in TERMS if name in self.coefficients}
        object.__setattr__(self, "coefficients", ordered)  # as in the covariance, whatever a file's order
        for name, value in {"intercept": self.intercept, "kappa": self.kappa, **self.coefficients}.items():
            checked_number(value, name, -1000, 1000)
        checked_number(self.sigma, "sigma", 0.001, 1000)
        checked_number(self.followup_years, "followup_years", 0, 100)
        size, rows = len(self.estimate), self.covariance
        if rows is not None and ({len(rows), *map(len, rows)} != {size} or not np.isfinite(rows).all()):
            raise InputError(f"The covariance must have {size} rows of {size} numbers.")

    def __hash__(self) -> int:
        return hash((self.name, self.intercept))

    @property
    def label(self) -> str:
        return f"{self.name} ({self.status})"

    @property
    def factors(self) -> list[str]:
        """The columns that it takes."""
        used = {factor for name in self.coefficients for factor in TERMS[name].factors}
        return [name for name in FACTORS if name in used]

    @property
    def limits_are(self) -> str:
        """What the limits of its predictions mean."""
        return "intercept range" if self.covariance is None else "95% interval"

    @cached_property
    def estimate(self) -> np.ndarray:
        return np.array([self.intercept, *self.coefficients.values(), math.log(self.sigma), self.kappa])

    @cached_property
    def stack(self) -> np.ndarray:
        """The estimate, then the parameter sets from which `with_limits` makes limits."""
        if self.covariance is not None:
            return self.estimate + delta.offsets(np.array(self.covariance))
        return self.estimate + np.outer(
            [0, -INTERCEPT_MARGIN, INTERCEPT_MARGIN], np.eye(len(self.estimate))[0]
        )

    def with_limits(self, stack: np.ndarray, scale: Literal["log", "logit"]) -> delta.Interval:
        """A quantity computed at each row of `stack`, as an estimate with limits."""
        if self.covariance is not None:
            return delta.interval(stack, scale)
        return delta.Interval(stack[0], stack.min(axis=0), stack.max(axis=0))

    def location(self, columns: Columns, cap_size: bool = True) -> np.ndarray:
        """Each patient's μ, in log days; higher is better. Columns come from `checked_factors`."""
        return design(columns, self.coefficients, cap_size) @ self.estimate[:-2]

    def index(self, columns: Columns) -> np.ndarray:
        """μ without treatment. For the published model this is the Oxford Prognostic Index."""
        return self.location(untreated(columns))

    def survival(self, columns: Columns, years: Any, cap_size: bool = True) -> np.ndarray:
        """Each patient's chance of being free of recurrence: (patients, times)."""
        return self.survival_at(self.location(columns, cap_size), years)

    def survival_at(self, location: np.ndarray, years: Any) -> np.ndarray:
        """The same for these values of μ."""
        return generalised_gamma.survival(_standardised(location, self.sigma, years), self.kappa)

    def curves(self, columns: Columns, years: Any, cap_size: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Survival, and the hazard per year, at each row of `stack`: (sets, patients, times)."""
        terms, years = design(columns, self.coefficients, cap_size), np.asarray(years, dtype=float)
        survival, hazard = np.empty((2, len(self.stack), len(terms), len(years)))
        for row, values in enumerate(self.stack):
            sigma, kappa = math.exp(values[-2]), values[-1]
            z = _standardised(terms @ values[:-2], sigma, years)
            survival[row] = np.maximum(generalised_gamma.survival(z, kappa), 1e-300)
            density = np.exp(generalised_gamma.log_density(z, kappa)) / sigma
            hazard[row] = density / survival[row] / np.where(years > 0, years, np.inf)
        return survival, hazard

    def years_until(self, columns: Columns, share: float) -> np.ndarray:
        """When this share of such patients have had a recurrence; 0.5 gives the median."""
        return self._years_at(columns, generalised_gamma.quantile(share, self.kappa))

    def hazard_peak_years(self, columns: Columns) -> np.ndarray:
        """When the hazard is highest, or NaN if it has no peak."""
        return self._years_at(columns, self._peak_z)

    def _years_at(self, columns: Columns, z: float) -> np.ndarray:
        return np.exp(self.location(columns) + self.sigma * z) / DAYS_PER_YEAR

    @cached_property
    def _peak_z(self) -> float:
        from scipy import optimize  # which takes longer to load than the whole command to run

        def rising(z: float) -> float:
            hazard = np.exp(generalised_gamma.log_density(z, self.kappa))
            hazard /= generalised_gamma.survival(z, self.kappa)
            return float(generalised_gamma.log_density_slope(z, self.kappa) + hazard - self.sigma)

        early, late = (generalised_gamma.quantile(share, self.kappa) for share in (1e-9, 0.999))
        return optimize.brentq(rising, early, late) if rising(early) > 0 > rising(late) else math.nan


OXFORD = OxfordModel(
    name="oxford",
    status="reconstructed",
    population="1,844 women with early invasive ductal carcinoma, operated on in Oxford in 1986–2001",
    endpoint="any recurrence",
    followup_years=19.6,
    intercept=8.50,  # not printed; reconstructed from the paper's cut points and mean survival
    coefficients={name: math.log(term.time_ratio) for name, term in TERMS.items()},
    sigma=1.698,  # Table 2 prints exp(ln σ) and exp(κ)
    kappa=math.log(0.567),
)


def untreated(columns: Columns) -> dict[str, np.ndarray]:
    return {**columns, **dict.fromkeys(TREATMENTS, np.zeros(1))}


def _standardised(location: np.ndarray, sigma: float, years: Any) -> np.ndarray:
    days = np.maximum(np.asarray(years, dtype=float) * DAYS_PER_YEAR, 1e-300)
    return (np.log(days) - location[:, None]) / sigma
