"""Fit the natural history model to a cohort by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.fit.eligibility import usable
from nhmodel.breast.fit.identification import NEGLIGIBLE_SYMPTOM_HAZARD, SIZE_SAYS_NOTHING
from nhmodel.breast.fit.imputing import MAX_IMPUTATIONS, filled_copies, pooled
from nhmodel.breast.fit.options import FitOptions
from nhmodel.breast.fit.plan import FitPlan, plan_fit
from nhmodel.breast.fit.result import Fit
from nhmodel.breast.fit.search import search
from nhmodel.breast.fit.terms import with_covariates, with_mechanisms
from nhmodel.breast.model.elimination import SHARES
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.parameters import FRAILTY, OPTIONAL
from nhmodel.breast.model.treatment import checked_episodes
from nhmodel.breast.predict.curves import check_applies
from nhmodel.errors import InputError, checked_count
from nhmodel.stats.mle import Progress

DEFAULT_NAME = "own model"

# Which parameter a default fit gives up first, when several make up a flat direction.
_DISPENSABLE = (
    "waking_rate",
    "vulnerable_years",
    "inhibitor_share",
    "carryover_slowing",
    "metastasis_diameter_mm",
    "therapy_slowing",
    "tamoxifen_share",
    "dormant_ratio",
    "gamma_shape",
    "symptom_hazard",
    "gamma_rate",
    "sensitivity_intercept",
    "sensitivity_slope",
)


def fit(
    model: Model,
    cohort: Cohort,
    free: Sequence[str] | None = None,
    *,
    carryover: bool | None = None,
    covariates: Sequence[str] | None = None,
    frailty: bool | None = None,
    dormancy: bool | None = None,
    elimination: bool | None = None,
    equal_shape_and_rate: bool | None = None,
    assume_therapy: Any = None,
    landmark_years: float | None = None,
    imputations: int | None = None,
    name: str = DEFAULT_NAME,
    progress: Progress | None = None,
) -> Fit:
    """Maximise the joint likelihood of size and time to metastasis, starting from `model`.

    By default it estimates what the cohort can identify, and `held` says why it kept the rest. `free` names
    the parameters to estimate instead. `carryover`, `covariates`, `frailty`, `dormancy` and `elimination` are
    as the model says, unless given; covariates and a frailty that are given here are always estimated. A
    covariate is a target and a column, such as "seeding:log1p(nodes)" or "growth:categories(grade)".
    `equal_shape_and_rate` sets τ1 = τ2, as a default fit does if nobody was screened.

    If the model has a therapy effect, a cohort with no therapy dates needs a hormone_therapy column or
    `assume_therapy`, such as [(0, 5)] or (). With `elimination=True` it borrows the trials' treatment effect.

    `landmark_years` fits only those who are free of metastasis then. Patients with a missing covariate are
    left out, unless `imputations`, such as 20, says how many times to fill it in. The cohort's entry_years,
    case_weight, size classes and node_positive need no option.

    >>> import nhmodel as nh
    >>> cohort = nh.simulate(nh.load_model("stockholm"), patients=3000, seed=1)
    >>> result = fit(nh.load_model("cahres"), cohort)
    >>> slowing = result.summary().loc["therapy_slowing"]
    >>> result.converged, bool(slowing.lower < 2.414 < slowing.upper), result.model.label
    (True, True, 'own model (fitted to synthetic data)')
    """
    options = FitOptions(
        free=_names(free),
        carryover=carryover,
        covariates=_names(covariates),
        frailty=frailty,
        landmark_years=landmark_years,
        imputations=imputations,
        dormancy=dormancy,
        elimination=elimination,
        equal_shape_and_rate=equal_shape_and_rate,
        assume_therapy=None if assume_therapy is None else checked_episodes(assume_therapy),
    )
    return fit_with(model, cohort, options, name, progress)


def fit_with(
    model: Model,
    cohort: Cohort,
    options: FitOptions,
    name: str = DEFAULT_NAME,
    progress: Progress | None = None,
) -> Fit:
    """`fit`, with its choices as one object."""
    plan = prepare(model, cohort, options)
    inherited = [each.name for each in plan.start.covariates if options.covariates is None]
    spare = (*_DISPENSABLE, *inherited) if options.free is None else ()
    first = fit_plan(plan, name, progress, spare)
    if not (
        options.imputations and first.has_estimates and (missing := _missing(plan.start, cohort, options))
    ):
        return first
    fits = [first]
    for copy in islice(filled_copies(plan.start, _entered(cohort, options), options.imputations), 1, None):
        if progress:
            progress(len(fits) / options.imputations, f"Imputation {len(fits) + 1} of {options.imputations}")
        # Each copy keeps its own ER-positive women, where the model describes no others.
        filled = replace(usable(plan.start, copy)[0], size_limits_mm=first.cohort.size_limits_mm)
        again = replace(first.restart, cohort=filled)
        fits.append(Fit(again, search(again), name))
    return pooled(fits, missing)


def fit_plan(plan: FitPlan, name: str, progress: Progress | None = None, spare: Sequence[str] = ()) -> Fit:
    """Search, and hold the `spare` parameters one by one for as long as the likelihood is flat in one."""
    result = Fit(plan, search(plan, progress), name)
    while simpler := _simplified(result, spare):
        result = Fit(simpler, search(_resumed(simpler, result), progress), name)
    return result


def _simplified(result: Fit, spare: Sequence[str]) -> FitPlan | None:
    """The plan to go on with, if this fit left a parameter undetermined or the drugs' shares out of order."""
    plan, values = result.plan, result.values
    unbounded = (
        "symptom_hazard" in (*result.optimum.at_bound, *result.optimum.flat) and not plan.explains_sizes
    )
    if unbounded and values["symptom_hazard"] <= NEGLIGIBLE_SYMPTOM_HAZARD and len(plan.free) > 1:
        near_zero = plan.starting_at(symptom_hazard=values["symptom_hazard"])
        return near_zero.holding("symptom_hazard", SIZE_SAYS_NOTHING)
    if flat := [name for name in spare if name in result.optimum.flat]:
        return plan.holding(flat[0], "The likelihood was flat in it: other values fitted as well.")
    if values.get("inhibitor_share", 1) < values.get("tamoxifen_share", 0):
        rest = {name: value for name, value in plan.start.parameters.items() if name != "inhibitor_share"}
        return plan.with_model(plan.start.with_parameters(rest))
    return None


def _resumed(plan: FitPlan, last: Fit) -> FitPlan:
    """The plan from where the last search ended, unless it then gave up a value on a ridge.

    Only the search starts there, so that a value which is held later is still the starting model's.
    """
    if set(last.optimum.flat) & set(plan.held) - {"symptom_hazard"}:
        return plan
    unordered = SHARES if "inhibitor_share" in plan.start.declared else ()
    return plan.starting_at(**{name: last.values[name] for name in plan.free if name not in unordered})


def prepare(model: Model, cohort: Cohort, options: FitOptions) -> FitPlan:
    """What a fit would estimate and hold. Every refusal comes from here, before any search."""
    check_applies(model, [])
    if not isinstance(cohort, Cohort):
        raise InputError("fit needs a cohort. Make one from a file or a table with read_cohort.")
    whole, cohort = cohort, _entered(cohort, options)
    named = options.free or ()
    wanted = {name: getattr(options, name) for name in OPTIONAL}
    wanted |= {name: True for name, each in OPTIONAL.items() if wanted[name] is None and each.is_in(named)}
    start = with_covariates(with_mechanisms(model, cohort, wanted), cohort, options.covariates)
    carryover = (
        (start.carryover or "carryover_slowing" in named) if options.carryover is None else options.carryover
    )
    start = replace(start, carryover=carryover)
    if options.imputations is not None:
        checked_count(options.imputations, "The number of imputations", 2, MAX_IMPUTATIONS)
        cohort = next(filled_copies(start, cohort, options.imputations))
    added = [term.name for term in start.covariates if options.covariates] + [FRAILTY] * bool(
        wanted["frailty"]
    )
    free = None if options.free is None else [*named, *added]
    if free is not None and (asked := [OPTIONAL[name] for name in OPTIONAL if getattr(options, name)]):
        usual = plan_fit(start, cohort, None).free
        free += [name for mechanism in asked for name in mechanism.names if name in usual]
    plan = plan_fit(start, cohort, free, options.equal_shape_and_rate)
    if uninformed := [name for name in added if name in plan.held]:
        raise InputError(f"{uninformed[0]} cannot be estimated. {plan.held[uninformed[0]]} Leave it out.")
    before = {"with a metastasis or no more follow-up by the landmark": len(whole) - len(cohort)}
    return replace(
        plan,
        given=model,
        options=options,
        left_out=(before if len(cohort) < len(whole) else {}) | plan.left_out,
        cohort_digest=whole.digest,
    )


def _entered(cohort: Cohort, options: FitOptions) -> Cohort:
    if options.assume_therapy is not None:
        cohort = cohort.assuming_therapy(options.assume_therapy)
    return cohort.from_landmark(options.landmark_years) if options.landmark_years else cohort


def _missing(model: Model, cohort: Cohort, options: FitOptions) -> int:
    return int(_entered(cohort, options).unusable_for(model)["with a missing covariate"].sum())


def _names(given: Sequence[str] | None) -> tuple[str, ...] | None:
    return None if given is None else (given,) if isinstance(given, str) else tuple(given)
