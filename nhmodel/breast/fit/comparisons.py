"""Likelihood-ratio tests: of any two nested fits, of carryover, of our mechanisms, and over the power k."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.fit.fitting import fit_plan, prepare
from nhmodel.breast.fit.identification import ENOUGH, unidentified
from nhmodel.breast.fit.options import FitOptions
from nhmodel.breast.fit.plan import FitPlan
from nhmodel.breast.fit.result import Fit
from nhmodel.breast.fit.terms import with_mechanisms
from nhmodel.breast.model import growth
from nhmodel.breast.model.covariates import SHIFTED
from nhmodel.breast.model.dormancy import DORMANCY
from nhmodel.breast.model.elimination import ELIMINATION
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.parameters import FRAILTY, NEUTRAL, PARAMETERS
from nhmodel.breast.model.slowing import SLOWING
from nhmodel.errors import InputError
from nhmodel.stats.mle import Progress
from nhmodel.stats.profile import RatioTest, likelihood_ratio_test

POWERS = (1, 2, 3, 4, 5, 6, 7, 8)
MAX_POWERS = 30
_SPARE = ("waking_rate", "vulnerable_years", "inhibitor_share")  # meaningless if their mechanism is absent


def compare_fits(simpler: Fit, fuller: Fit) -> RatioTest:
    """Test a fit against one to the same patients that estimates all the same parameters, and more.

    A frailty variance of 0 is on a boundary, so its p-value comes from an even mixture of two chi-squares.
    """
    simpler.require_likelihood()
    fuller.require_likelihood()
    if _data_of(simpler) != _data_of(fuller):
        raise InputError(
            f"The fits used different patients or settings ({len(simpler.cohort):,} and "
            f"{len(fuller.cohort):,} patients), so their likelihoods cannot be compared. Fit both to one "
            "cohort, such as the fuller fit's .cohort, which lacks those with a missing covariate."
        )
    extra = len(fuller.optimum.names) - len(simpler.optimum.names)
    if extra < 0 and _nested(fuller, simpler):
        raise InputError("The fuller fit was given first. Give the simpler one first.")
    if extra < 1 or not _nested(simpler, fuller):
        raise InputError(
            "The fits are not nested: the second must estimate all that the first does and more, "
            "and hold the rest at the same values. Compare their AICs instead."
        )
    fineness = max(simpler.fineness_to_compare, fuller.fineness_to_compare)
    simpler, fuller = simpler.at_fineness(fineness), fuller.at_fineness(fineness)
    test = likelihood_ratio_test(simpler.log_likelihood, fuller.log_likelihood, extra)
    if FRAILTY in fuller.free and FRAILTY not in simpler.plan.start.declared:
        fewer = likelihood_ratio_test(0, test.statistic / 2, extra - 1).p_value if extra > 1 else 0
        return test._replace(p_value=(test.p_value + fewer) / 2 if test.statistic > 1e-3 else 1.0)
    return test


def carryover_test(result: Fit, progress: Progress | None = None) -> pd.DataFrame:
    """The fit without carryover and with it, and the likelihood-ratio test between them."""
    result.require_likelihood()
    plan = result.restart
    if plan.start.eliminates:
        raise InputError(
            "Carryover cannot be tested in a model with elimination, whose benefit always outlasts therapy. "
            "Read for how long from vulnerable_years, or test a fit without elimination."
        )
    carried = replace(plan, start=replace(plan.start, carryover=True)).freeing("carryover_slowing")
    if reason := unidentified(carried.start, plan.cohort).get("carryover_slowing"):
        raise InputError(f"Carryover cannot be tested. {reason}")
    plain = replace(plan, start=replace(plan.start, carryover=False)).holding(
        "carryover_slowing", "It is off."
    )
    fits = _fitted(result, {"no carryover": plain, "carryover": carried}, progress)
    rows = {name: _row(fit, ("therapy_slowing", "carryover_slowing")) for name, fit in fits.items()}
    rows["no carryover"] |= _test(*fits.values())
    return _table(rows, "model")


def mechanism_test(result: Fit, progress: Progress | None = None) -> pd.DataFrame:
    """The papers' model, and the same with dormancy, elimination and both, each tested against it.

    With therapy dates, every row estimates the slowing, so that the papers' model is nested in the others. A
    mechanism's absence is at the edge of its range, where its other parameters mean nothing, so each p-value
    counts all of those and is approximate. Without dates, elimination is borrowed, and only AICs compare.
    """
    result.require_likelihood()
    fitted, cohort = result.restart.start, result.cohort
    if cohort.therapy is not None:
        fitted = fitted.edit(chemotherapy_share=0)
    free = [name for name in result.free if name not in (*DORMANCY.names, *ELIMINATION.names)]
    free += [name for name in SLOWING.names[:1] if name not in unidentified(fitted, cohort, ENOUGH)]
    forms = {"the papers' model": (False, False), "with dormancy": (True, False)}
    if cohort.therapy is not None or fitted.eliminates:
        forms |= {"with elimination": (False, True), "with both": (True, True)}
    fits: dict[str, Fit] = {}
    for name, (dormancy, elimination) in forms.items():
        if progress:
            progress(len(fits) / len(forms), f"Fit {len(fits) + 1} of {len(forms)}")
        start = with_mechanisms(fitted, cohort, {"dormancy": dormancy, "elimination": elimination})
        if cohort.therapy is not None and start.takes_chemotherapy:
            start = start.edit(chemotherapy_share=0)
        options = FitOptions(
            free=tuple(each for each in free if each in start.declared),
            dormancy=dormancy,
            elimination=elimination,
            equal_shape_and_rate=result.plan.equal_shape_and_rate,
        )
        fits[name] = fit_plan(prepare(start, cohort, options), result.name, spare=_SPARE)
    papers, shown = fits["the papers' model"], ("therapy_slowing", *DORMANCY.names, *ELIMINATION.names)
    rows = {name: _row(fit, shown) for name, fit in fits.items()}
    for name, fit in fits.items():
        if len(fit.free) > len(papers.free) and _nested(papers, fit):
            rows[name] |= _test(papers, fit)
    return _table(rows, "model")


def seeding_power_table(
    result: Fit, powers: Sequence[float] = POWERS, progress: Progress | None = None
) -> pd.DataFrame:
    """The fit at each fixed k and with k free, and each fixed value's likelihood-ratio test against that."""
    if not 0 < len(powers) <= MAX_POWERS:
        raise InputError(f"There are {len(powers)} values of k, but there must be 1 to {MAX_POWERS}.")
    result.require_likelihood()
    plan = result.restart.freeing("seeding_scale")
    typical = growth.log_size(np.median(plan.cohort.diameter_mm))

    def at(power: float) -> FitPlan:
        """The scale starts where a typical tumour seeds as much as before."""
        scale = plan.start["seeding_scale"] * typical ** (plan.start["seeding_power"] - power)
        return plan.starting_at(seeding_power=power, seeding_scale=scale).holding(
            "seeding_power", "It is set."
        )

    checked = sorted({PARAMETERS["seeding_power"].checked(power) for power in powers})
    fits = _fitted(result, {f"{power:g}": at(power) for power in checked}, progress)
    best = max(
        (fit for fit in fits.values() if fit.has_estimates),
        key=lambda fit: fit.log_likelihood,
        default=result,
    )
    free = result.refit(best.restart.freeing("seeding_power", "seeding_scale"))
    shown = ("seeding_power", "seeding_scale", "metastasis_diameter_mm", "therapy_slowing")
    rows = {name: _row(fit, shown) | _test(fit, free) for name, fit in fits.items()}
    return _table(rows | {"free": _row(free, shown)}, "k")


def _data_of(fit: Fit) -> tuple[Any, ...]:
    """What a fit's likelihood is the probability of."""
    cohort = fit.cohort
    return (
        cohort.digest,
        cohort.entry_years.sum(),
        cohort.free_at_entry,
        cohort.assumed_therapy,
        fit.plan.explains_sizes,
    )


def _nested(simpler: Fit, fuller: Fit) -> bool:
    small, large = simpler.plan.start, fuller.plan.start
    if not set(simpler.free) <= set(fuller.free) or not set(small.declared) <= set(large.declared):
        return False
    if fuller.plan.equal_shape_and_rate and not simpler.plan.equal_shape_and_rate:
        return False
    if small.eliminates and small.carryover != large.carryover:
        return False
    # A held value matters only if the simpler model has it too, or if it switches a mechanism on.
    ours, theirs = (dict.fromkeys(NEUTRAL, 0) | _effective(model) for model in (small, large))
    held = [name for name in fuller.held if name in ours or name not in PARAMETERS]
    idle = [each.name for each in large.covariates if SHIFTED[each.target] not in small.parameters]
    held = [name for name in held if name not in idle]
    held = [name for name in held if name != "inhibitor_share" or "tamoxifen_share" in fuller.held]
    return all(theirs[name] == ours.get(name, 0) for name in held)


def _effective(model: Model) -> dict[str, float]:
    values = {name: model[name] for name in model.declared}
    return values if model.carryover else values | {"carryover_slowing": 1}


def _fitted(result: Fit, plans: dict[str, FitPlan], progress: Progress | None) -> dict[str, Fit]:
    fits: dict[str, Fit] = {}
    for name, plan in plans.items():
        if progress:
            progress(len(fits) / (len(plans) + 1), f"Fit {len(fits) + 1} of {len(plans)}")
        fits[name] = result.refit(plan)
    return fits


def _row(fit: Fit, shown: Sequence[str]) -> dict[str, Any]:
    if not fit.has_estimates:
        return {"verdict": fit.verdict}
    row = {"verdict": fit.verdict, "log_likelihood": fit.log_likelihood, "aic": fit.aic}
    for name, each in fit.summary().filter(shown, axis=0).iterrows():
        row |= {name: each.estimate, f"{name}_lower": each.lower, f"{name}_upper": each.upper}
    return row


def _test(simpler: Fit, fuller: Fit) -> dict[str, float]:
    if not (simpler.has_estimates and fuller.has_estimates):
        return {}
    test = compare_fits(simpler, fuller)
    return {"statistic": test.statistic, "p_value": test.p_value}


def _table(rows: dict[str, dict[str, Any]], index: str) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=index))
    first = ["verdict", "log_likelihood", "aic", "statistic", "p_value"]
    return table.reindex(columns=[*first, *(name for name in table if name not in first)])
