"""What a fit estimates and what it holds, decided from what the cohort can identify."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.fit.eligibility import check_informative, check_size, size_limits, usable
from nhmodel.breast.fit.identification import (
    ENOUGH,
    GROWTH,
    SIZE_SAYS_NOTHING,
    held_by_default,
    knows_histories,
    screened,
    unidentified,
)
from nhmodel.breast.fit.options import FitOptions
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.screening import SENSITIVITY
from nhmodel.breast.model.slowing import SLOWING
from nhmodel.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class FitPlan:
    """A starting model, the patients to fit, and why each parameter that is not free is held.

    `given` and `options` are the model and the choices as the user gave them, and `start` what they became.
    """

    given: Model
    options: FitOptions = field(default_factory=FitOptions)
    start: Model
    cohort: Cohort
    held: dict[str, str]
    equal_shape_and_rate: bool  # τ2 follows τ1
    left_out: dict[str, int]
    cohort_digest: str
    imputed: tuple[int, int] | None = None  # patients with a missing covariate, and copies

    @property
    def free(self) -> list[str]:
        return [name for name in self.start.declared if name not in self.held]

    @property
    def explains_sizes(self) -> bool:
        """Whether the likelihood is that of some tumours' sizes too, and not only of outcomes given size."""
        return self.start.takes_screening and bool(self.cohort.sizes_explained.any())

    @property
    def uncertain(self) -> list[str]:
        """The held parameters whose error is known, and bears on the fitted model."""
        known = self.start.covariance.parameters if self.start.covariance else ()
        return [name for name in known if name in self.borrowed and name not in self.start.unused]

    @property
    def borrowed(self) -> list[str]:
        """The held values that come from another model. A slowing of 1 is only the lack of one."""
        absent = [name for name in SLOWING.names if self.start[name] == 1]
        return [name for name, why in self.held.items() if why != SIZE_SAYS_NOTHING and name not in absent]

    def origin(self, name: str) -> str:
        return self.start.held_from.get(name, self.start.name)

    def with_model(self, start: Model) -> "FitPlan":
        """The same plan for a model that has lost some parameters."""
        held = {name: why for name, why in self.held.items() if name in start.declared}
        return replace(self, start=start, held=held)

    def holding(self, name: str, reason: str) -> "FitPlan":
        tied = self.equal_shape_and_rate and name not in GROWTH[:2]
        return replace(self, held=self.held | {name: reason}, equal_shape_and_rate=tied)

    def freeing(self, *names: str) -> "FitPlan":
        return replace(self, held={name: why for name, why in self.held.items() if name not in names})

    def starting_at(self, **values: float) -> "FitPlan":
        """The same plan from other natural-scale values, each brought within its bounds."""
        within = {name: np.clip(value, *self.start.declared[name].bounds) for name, value in values.items()}
        return replace(self, start=self.start.edit(**within))

    def for_part(self, cohort: Cohort) -> "FitPlan":
        """The same plan for some of its patients, holding what they cannot identify."""
        check_size(cohort)
        plan = replace(self, cohort=cohort, held=unidentified(self.start, cohort) | self.held)
        check_informative(cohort, plan.free, by_default=False)
        return plan


def plan_fit(
    model: Model, cohort: Cohort, free: Sequence[str] | None, equal_shape_and_rate: bool | None = None
) -> FitPlan:
    """Check that the cohort can be fitted, and settle what is free: as asked, or else by default."""
    digest = cohort.digest
    cohort.treatment_for(model)
    cohort, left_out = usable(model, cohort)
    check_size(cohort)
    known = knows_histories(cohort)
    if known and cohort.size_limits_mm == Cohort.size_limits_mm:
        cohort = replace(cohort, size_limits_mm=size_limits(cohort))
    if free is None:
        held = held_by_default(model, cohort)
    else:
        held = dict.fromkeys(
            (name for name in model.declared if name not in free), "It was not among the free parameters."
        )
        _check_free(model, cohort, free)
    names = [name for name in model.declared if name not in held]
    if model.takes_chemotherapy and (slowing := [name for name in SLOWING.names if name in names]):
        raise InputError(
            f"{slowing[0]} cannot be estimated beside chemotherapy's elimination, which a model that slows "
            "cannot have. Hold it, or start from a model whose chemotherapy_share is 0."
        )
    check_informative(cohort, names, by_default=free is None)
    if set(names) & {*GROWTH, *SENSITIVITY}:
        model = replace(model, takes_screening=known)

    both = set(GROWTH[:2]) <= set(names)
    if equal_shape_and_rate and not both:
        raise InputError("To set τ1 = τ2, both gamma_shape and gamma_rate must be free.")
    if equal_shape_and_rate is None:
        equal_shape_and_rate = free is None and both and known and screened(cohort) < ENOUGH
    return FitPlan(
        start=_possible(model, cohort, names),
        given=model,
        cohort=cohort,
        held=held,
        equal_shape_and_rate=equal_shape_and_rate,
        left_out=left_out,
        cohort_digest=digest,
    )


def _check_free(model: Model, cohort: Cohort, free: Sequence[str]) -> None:
    if unknown := [str(name) for name in free if name not in model.declared]:
        raise InputError(f"There is no parameter {', '.join(unknown)}. Use {', '.join(model.declared)}.")
    for name, reason in unidentified(model, cohort).items():
        if name in free:
            label = model.declared[name].label
            raise InputError(
                f"{name} cannot be estimated. {reason} Take it ({label}) off the free parameters."
            )


def _possible(model: Model, cohort: Cohort, free: list[str]) -> Model:
    """A metastasis that is found with its primary is no larger than it, so d_m must start below those."""
    smallest = cohort.diameter_limits_mm[1][
        cohort.found_at_diagnosis & (cohort.followup_rounding[1] == 0)
    ].min(initial=np.inf)
    if model["metastasis_diameter_mm"] < smallest:
        return model
    if "metastasis_diameter_mm" in free:
        return model.edit(metastasis_diameter_mm=smallest / 2)
    raise InputError(
        f"A tumour of {smallest:g} mm has metastasis at diagnosis, which cannot be if a metastasis is "
        f"found at {model['metastasis_diameter_mm']:g} mm. Check that patient, or estimate that size."
    )
