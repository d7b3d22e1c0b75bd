"""Goodness of fit: extended Kaplan–Meier curves beside those that the model expects."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.assess.expected import STEPS_PER_YEAR, expected_by_model
from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.spells import therapy_spells
from nhmodel.breast.cohort.strata import Strata, stratify
from nhmodel.breast.model.model import Model
from nhmodel.breast.predict.curves import check_applies
from nhmodel.errors import InputError
from nhmodel.shown import Shown
from nhmodel.stats.kaplan_meier import kaplan_meier


@dataclass(frozen=True, eq=False, kw_only=True)
class Assessment(Shown):
    """How a model fits a cohort, by stratum and by group: on therapy, off therapy, or all.

    `curves` has stratum, group, years, observed, lower, upper, expected and at_risk, every 0.1 years.
    `counts` has, on the same rows, the people at risk, and those censored and with events so far. Each is
    counted once: an event at that very time has happened, and a censoring has not.
    `events` has each stratum and group's patients, and its observed and expected metastases.
    `mean_curves` has stratum, years and the mean of the patients' own `predicted` curves. It is None where
    therapy is recorded, because a schedule is unknown past the end of follow-up.
    """

    shown_by = "nhmodel.report.assessment:assessment_report"

    model: Model
    cohort_label: str
    endpoint: str  # the cohort's
    weighted: bool  # by case_weight
    patients: int
    left_out: dict[str, int]
    notes: tuple[str, ...]
    curves: pd.DataFrame
    counts: pd.DataFrame
    events: pd.DataFrame
    mean_curves: pd.DataFrame | None

    def __repr__(self) -> str:
        return f"<Assessment of {self.model.label} on {self.cohort_label}>"

    @property
    def table(self) -> pd.DataFrame:
        """`curves` and `counts` together."""
        return self.curves.assign(censored=self.counts.censored, events=self.counts.events)


def assess(model: Model, cohort: Cohort, strata: Strata = None, assume_therapy: Any = None) -> Assessment:
    """Compare a cohort with a model: by size tertile, by size cut points in mm, or by a column's name.

    The expected curve averages S(t + 0.1) / S(t) over those in the group at t, and multiplies up. A cohort
    with no therapy dates needs `assume_therapy`, such as [(0, 5)] or (), if the model has a therapy effect.
    The curves have no causal reading.

    >>> import nhmodel as nh
    >>> model = nh.load_model("stockholm")
    >>> assess(model, nh.simulate(model, 2000, seed=1), strata=[15]).curves.stratum.unique().tolist()
    ['≤ 15 mm', '> 15 mm']
    """
    check_applies(model, [])
    if not isinstance(cohort, Cohort):
        raise InputError("assess needs a cohort. Make one from a file or a table with read_cohort.")
    if assume_therapy is not None:
        cohort = cohort.assuming_therapy(assume_therapy)
    cohort, left_out = _assessable(model, cohort)
    stratum = stratify(cohort, strata)
    grid = np.arange(int(cohort.followup_years.max() * STEPS_PER_YEAR + 1e-9) + 1) / STEPS_PER_YEAR
    groups = ("all",) if cohort.therapy is None else ("off therapy", "on therapy")
    spells = therapy_spells(cohort)
    expected, mean, spells["hazard"] = expected_by_model(model, cohort, stratum, spells, grid)
    spells["weight"] = cohort.case_weight[spells.patient]
    tables, events = [], []
    for (code, on), own in spells.groupby([stratum.codes[spells.patient], "on_therapy"]):
        names = {"stratum": stratum.categories[code], "group": groups[int(on)]}
        years = grid[grid <= own.stop.max() + 1e-9]
        curve = expected[code, int(on), : len(years)]
        tables.append(pd.DataFrame({**names, "years": years, "expected": curve, **_observed(own, years)}))
        totals = {
            "patients": own.patient.nunique(),
            "observed": round(own.weight[own.event].sum()),
            "expected": own.hazard @ own.weight,
        }
        events.append(names | totals)
    table, keys = pd.concat(tables, ignore_index=True), ["stratum", "group", "years"]
    index = pd.MultiIndex.from_product([list(stratum.categories), grid], names=["stratum", "years"])
    return Assessment(
        model=model,
        cohort_label=cohort.label,
        endpoint=cohort.endpoint,
        weighted=cohort.weighted,
        patients=len(cohort),
        left_out=left_out,
        notes=_notes(model, cohort),
        curves=table[[*keys, "observed", "lower", "upper", "expected", "at_risk"]],
        counts=table[[*keys, "at_risk", "censored", "events"]],
        events=pd.DataFrame(events),
        mean_curves=None if mean is None else pd.DataFrame({"predicted": mean.ravel()}, index).reset_index(),
    )


def _assessable(model: Model, cohort: Cohort) -> tuple[Cohort, dict[str, int]]:
    cohort.treatment_for(model)
    if any(cohort.followup_rounding):  # each time moves to the middle of its interval
        middle = np.mean(cohort.followup_limits, axis=0) * ~cohort.found_at_diagnosis
        cohort = replace(cohort, followup_years=middle, followup_rounding=(0, 0))
    followed = (cohort.followup_years > cohort.entry_years) & (cohort.case_weight > 0)
    complete = cohort.complete_for(model)
    left_out = {
        "with metastasis at diagnosis": int(cohort.found_at_diagnosis.sum()),
        f"with no follow-up{' or no weight' * cohort.weighted}": int(
            (~followed & ~cohort.found_at_diagnosis).sum()
        ),
        **{reason: int((followed & rows).sum()) for reason, rows in cohort.unusable_for(model).items()},
    }
    if not (followed & complete).any():
        raise InputError(
            "No patient has both follow-up after diagnosis and every input that the model needs."
        )
    return cohort.subset(followed & complete), {reason: count for reason, count in left_out.items() if count}


def _observed(spells: pd.DataFrame, years: np.ndarray) -> dict[str, np.ndarray]:
    weights = spells.weight if (spells.weight != 1).any() else None
    curve = kaplan_meier(spells.stop, spells.event, spells.start, weights).at(years)
    moment = np.maximum(years, 1e-9)  # at diagnosis, count those who start in the group

    def up_to(times: pd.Series, limits: np.ndarray, side: Any) -> np.ndarray:
        return np.searchsorted(np.sort(times), limits, side)

    ending = spells.stop[spells.event]
    events = up_to(ending, years, "right")
    followed = up_to(spells.start, moment, "left") - up_to(spells.stop, moment, "left")
    return {
        "observed": curve.estimate,
        "lower": curve.lower,
        "upper": curve.upper,
        "at_risk": followed - (events - up_to(ending, years, "left")),
        "censored": up_to(spells.stop[spells["last"] & ~spells.event], years, "left"),
        "events": events,
    }


def _notes(model: Model, cohort: Cohort) -> tuple[str, ...]:
    notes = [*cohort.notes, *cohort.assumptions_for(model)]
    if cohort.weighted:
        notes.append(
            "Curves and events count each patient by her case_weight, and have no band. Risk tables do not."
        )
    if not model.takes_screening:
        notes.append(f"The model {model.name} takes no screening history.")
    notes += cohort.unknown_histories(model)
    if cohort.endpoint != model.endpoint:
        notes.append(f"The cohort's event is {cohort.endpoint}, but the model predicts {model.endpoint}.")
    return tuple(notes)
