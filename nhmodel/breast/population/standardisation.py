"""What if everyone in a cohort took one schedule of therapy, and not another?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.strata import Strata, stratify
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient
from nhmodel.breast.model.treatment import Episodes, Periods, checked_episodes
from nhmodel.breast.population.chances import with_limits
from nhmodel.breast.population.means import mean_curves
from nhmodel.breast.population.notes import notes_on
from nhmodel.breast.population.patients import read_patients
from nhmodel.breast.population.table import checked_given, described
from nhmodel.breast.predict import caveats
from nhmodel.breast.predict.curves import check_applies, checked_carryover, checked_years
from nhmodel.errors import InputError
from nhmodel.shown import Shown
from nhmodel.stats.delta import Interval, interval
from nhmodel.stats.mle import Progress

EVERYONE = "all"
HORIZONS = (10.0, 15.0, 20.0)
_STEPS_YEARS, _MOST_STEPS = (0.25, 0.5, 1, 2, 5), 20  # of a curve
_NO_GAIN = 1e-7


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Standardised(Shown):
    """The mean curve of a cohort under each of two schedules. It holds no patient's row.

    `curves` has a row for each group and time: group, patients, years; baseline and alternative, the shares
    free of metastasis; gain, their difference; and nnt, the number needed to treat, 1 / gain. Each has 95%
    limits. A negative nnt is the number needed to harm, and a limit is infinite if the gain may be 0.
    """

    shown_by = "nhmodel.report.population:population_report"

    model: Model
    cohort_label: str
    baseline: Episodes
    alternative: Episodes
    years: tuple[float, ...]
    given_years: float
    curves: pd.DataFrame
    left_out: dict[str, int]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    largest_mm: float

    def __repr__(self) -> str:
        return f"<Standardised to {self.cohort_label}, by {self.model.label}>"

    def summary(self) -> pd.DataFrame:
        """The rows of `curves` at the years that were asked for."""
        return self.curves[self.curves.years.isin(self.years)].reset_index(drop=True)


def standardise(
    model: Model,
    cohort: Any,
    baseline: Any = ((0, 5),),
    alternative: Any = ((0, 10),),
    years: Any = None,
    *,
    by: Strata = None,
    given_years: float = 0,
    carryover: bool | None = None,
    progress: Progress | None = None,
) -> Standardised:
    """Average each woman's curve under both schedules, over a cohort or a table as `predict` takes it.

    She keeps her tumour, screens, covariates, chemotherapy and case weight. Women with ER-negative cancer or
    with metastasis at diagnosis are left out. `by` is a column, "diameter_mm" for tertiles, or cut points in
    mm. With `given_years`, each share is among those whom that schedule leaves free of metastasis then. The
    limits cover the error of the model's parameters, and take the cohort as it is.

    >>> import nhmodel as nh
    >>> women = pd.DataFrame({"diameter_mm": [20], "screens_years_before": ["1 3 5"]})
    >>> row = standardise(nh.load_model("stockholm"), women, years=[10]).summary().iloc[0]
    >>> f"{row.gain:.3f}, {row.nnt:.0f}"
    '0.033, 30'
    """
    schedules, given = (
        [checked_episodes(each) for each in (baseline, alternative)],
        checked_given(given_years),
    )
    check_applies(model, [])
    if not model.takes_therapy:
        raise InputError(
            f"The model {model.name} has no therapy effect, so it cannot compare schedules. Use stockholm, "
            "synthesis, or a model fitted with therapy dates or with elimination."
        )
    model = replace(model, carryover=checked_carryover(model, carryover))
    ahead = [year for year in HORIZONS if year > given] or [given + 5, given + 10]
    horizons = np.unique(checked_years(ahead if years is None else years))
    if horizons[0] <= given:
        raise InputError(
            f"A year is {horizons[0]:g}, but must be after year {given:g}, where the curves start."
        )
    patients = read_patients(cohort, outcome=True)
    treated = _taking(patients.cohort, schedules[0])
    barred = {
        "with metastasis at diagnosis": treated.found_at_diagnosis,
        "with ER-negative cancer": treated.columns.get("er", pd.Series(np.ones(len(treated))))
        .isin([0])
        .to_numpy(),
    }
    patients = described(patients, barred | treated.unusable_for(model))
    women = patients.cohort

    names, members = _groups(women, by)
    step = next(step for step in _STEPS_YEARS if step * _MOST_STEPS >= horizons[-1] - given)
    grid = np.union1d(np.arange(given, horizons[-1], step), horizons)
    both = [_taking(women, schedule) for schedule in schedules]
    weights, report = members * women.case_weight, progress or (lambda fraction, message: None)
    means = mean_curves(model, both[0], schedules, weights, grid, report)
    first, second = (means[:, :, place].reshape(len(means), -1) for place in (0, 1))
    gain = interval(np.where(abs(second - first)[0] > _NO_GAIN, second - first, 0))
    columns = {
        "group": np.repeat(names, len(grid)),
        "patients": members.sum(axis=1).repeat(len(grid)),
        "years": np.tile(grid, len(names)),
        **_named("baseline", with_limits(first)),
        **_named("alternative", with_limits(second)),
        **_named("gain", gain),
        **_named("nnt", _needed_to_treat(gain)),
    }
    curves = pd.DataFrame(columns)
    curves.attrs["model"] = model.label
    taking = [Patient(20, None, each) for each in schedules]
    notes = [f"Left out: {count:,} {why}." for why, count in patients.left_out.items()]
    notes += [note for each in both for note in notes_on(model, each, horizons[-1])]
    notes += ["Each woman counts as her case_weight says."] * women.weighted
    notes += ["Some entered the cohort late, so it lacks women who relapsed early."] * bool(
        women.entry_years.any()
    )
    warnings = [*caveats.untested_among(model, taking, given), *caveats.model_caveats(model)]
    return Standardised(
        model=model,
        cohort_label=women.label,
        baseline=schedules[0],
        alternative=schedules[1],
        years=tuple(horizons.tolist()),
        given_years=given,
        curves=curves,
        largest_mm=float(women.diameter_mm.max()),
        left_out=patients.left_out,
        notes=tuple(note for note in dict.fromkeys(notes) if note not in warnings),
        warnings=(*warnings, *caveats.trials_found_less(*schedules)),
    )


def standardise_by_each(
    models: Sequence[Model],
    cohort: Cohort,
    baseline: Episodes,
    alternative: Episodes,
    by: Strata,
    given_years: float,
    progress: Progress | None = None,
) -> tuple[list[Standardised], list[str]]:
    """The results of the models that can answer, and why each other cannot. If none can, that is an error."""
    results, refusals = [], []
    for model in models:
        try:
            results.append(
                standardise(
                    model, cohort, baseline, alternative, by=by, given_years=given_years, progress=progress
                )
            )
        except InputError as error:
            refusals.append(str(error))
    if not results:
        raise InputError(refusals[0])
    return results, refusals


def _taking(cohort: Cohort, schedule: Episodes) -> Cohort:
    return replace(cohort, therapy=Periods.of([schedule])[np.zeros(len(cohort), int)], assumed_therapy=None)


def _groups(cohort: Cohort, by: Strata) -> tuple[list[str], np.ndarray]:
    """Everyone and then each group, with a mask of its members."""
    everyone = np.ones((1, len(cohort)), bool)
    if by is None:
        return [EVERYONE], everyone
    groups = stratify(cohort, by)
    own = groups.codes == np.arange(len(groups.categories))[:, None]
    return [EVERYONE, *groups.categories], np.vstack([everyone, own])


def _needed_to_treat(gain: Interval) -> Interval:
    """Altman's limits, on the side of the estimate: they run to infinity where the gain's reach 0."""
    with np.errstate(divide="ignore"):
        estimate = np.where(gain.estimate == 0, np.nan, 1 / gain.estimate)
        lower = np.where(gain.upper * estimate <= 0, -np.inf, 1 / gain.upper)
        upper = np.where(gain.lower * estimate <= 0, np.inf, 1 / gain.lower)
    return Interval(estimate, *np.where(np.isnan(estimate), np.nan, [lower, upper]))


def _named(name: str, found: Interval) -> dict[str, np.ndarray]:
    return dict(zip((name, f"{name}_lower", f"{name}_upper"), found, strict=True))
