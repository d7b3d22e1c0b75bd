"""Patients sorted into batches that share a formula and a number of nodes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammainc

from nhmodel.breast.cohort.cohort import SCREEN, UNKNOWN, Cohort
from nhmodel.breast.fit.likelihood.nodes import Accuracy
from nhmodel.breast.fit.likelihood.outcome import Followup
from nhmodel.breast.fit.likelihood.selection import RECENT_YEARS, Selection
from nhmodel.breast.fit.likelihood.tumours import Tumours
from nhmodel.breast.model import growth
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.parameters import through_growth_alone
from nhmodel.breast.model.treatment import INHIBITOR

_BATCH = 4000  # patients, to stay in the processor's cache
_SHARP_FROM_MM = (18, 32, 80)
_MORE_NODES = (1, 1.7, 3, 8)  # below, between and above those sizes
_EVENT_STEEPNESS = 30


@dataclass(frozen=True, eq=False)
class Batch:
    """`followed` is false if follow-up ended at diagnosis, and `explained` if the size is taken as given."""

    rows: np.ndarray
    metastasis: bool
    followed: bool
    explained: bool
    given_free: bool  # at diagnosis; after a late entry that would cancel, so it is left out
    tumours: Tumours
    followup: Followup


def numerators(model: Model, cohort: Cohort, accuracy: Accuracy) -> Iterator[Batch]:
    known, screens, latest = _histories(model, cohort)
    treatment, counts = cohort.treatment_for(model), np.isfinite(screens).sum(axis=1)
    followed, explained = cohort.followup_years > 0, known & cohort.sizes_explained
    given_free = cohort.free_at_entry & (cohort.entry_years == 0)
    # A large tumour that a screen missed, above all lately, has its r far below the usual range.
    weighted_mm = cohort.diameter_mm * (1 + 0.15 / np.maximum(latest, 0.1))
    sharpness = np.where(counts > 0, np.digitize(weighted_mm, _SHARP_FROM_MM), ~known)
    if settles := through_growth_alone(model.parameters):
        sharpness = np.where(followed & ~cohort.metastasis, sharpness, np.maximum(sharpness, 2))
    else:  # no outcome then rests on the far tail of r alone
        sharpness = (counts > 0) * np.digitize(weighted_mm * (1 + 0.7 * cohort.metastasis), _SHARP_FROM_MM)
    if model.eliminates:  # each fall of K is another kink in S, and a sharp one if K jumps
        restarts = np.isfinite(treatment.therapy.start).sum(axis=1) > 1
        sharpness = np.minimum(sharpness + restarts + 2 * (not model.carryover), len(_SHARP_FROM_MM))

    # Under elimination, each treatment adds terms and a longer follow-up adds steps of time.
    kinds = (treatment.therapy, treatment.therapy.on(INHIBITOR), treatment.chemotherapy) * model.eliminates
    treated = [np.isfinite(periods.start).any(axis=1) for periods in kinds]
    order, below = -counts, np.zeros(len(cohort))
    if not settles:
        kink = cohort.followup_years / growth.log_size(model["metastasis_diameter_mm"])
        rate = growth.rate_given_size(
            model.values(cohort.inputs_for(model)), cohort.diameter_mm[:, None]
        ).ravel()
        order, below = cohort.followup_years, gammainc(model["gamma_shape"] + 1, kink * rate)

    for members in _alike(sharpness, explained, given_free, followed, cohort.metastasis, *treated):
        first = members[0]
        own = replace(accuracy, nodes=accuracy.nodes * _MORE_NODES[sharpness[first]])
        if cohort.metastasis[first]:  # a late one can rest on a very narrow and unlikely range of r
            own = replace(own, steepness=_EVENT_STEEPNESS, floats=np.float64)
        members = members[np.argsort(order[members], kind="stable")]
        size = _BATCH // 4 if treated and np.any([each[first] for each in treated]) else _BATCH
        for rows in np.array_split(members, -(-len(members) // size)):
            rows = rows[np.argsort(-counts[rows], kind="stable")]
            tumours = Tumours(cohort.diameter_mm[rows], screens[rows], own)
            followup = Followup(
                model,
                treatment[rows],
                cohort.followup_years[rows],
                accuracy,
                own.floats,
                np.median(below[rows]),
            )
            yield Batch(
                rows,
                cohort.metastasis[first],
                followed[first],
                explained[first],
                given_free[first],
                tumours,
                followup,
            )


def denominators(model: Model, cohort: Cohort, accuracy: Accuracy) -> Iterator[tuple[np.ndarray, Selection]]:
    """Positions in the cohort, with their denominators. A size that is taken as given has none."""
    known, screens, latest = _histories(model, cohort)
    at_screen, explained = cohort.detection == SCREEN, known & cohort.sizes_explained
    for rows in _alike(np.digitize(latest, RECENT_YEARS), np.isnan(latest), at_screen, explained):
        if explained[rows[0]]:
            yield (
                rows,
                Selection(
                    screens[rows],
                    bool(at_screen[rows[0]]),
                    cohort.free_at_entry,
                    cohort.size_limits_mm,
                    accuracy,
                ),
            )


def _histories(model: Model, cohort: Cohort) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whose history the model uses, their screens, and the lag of the latest or else NaN."""
    known = (cohort.detection != UNKNOWN) & model.takes_screening
    screens = np.sort(np.where(known[:, None], cohort.screens_years_before, np.nan), axis=1)
    return known, screens, screens[:, 0] if screens.shape[1] else np.full(len(cohort), np.nan)


def _alike(level: np.ndarray, *flags: np.ndarray) -> list[np.ndarray]:
    """The positions of the patients with each combination of a level and some flags."""
    codes = np.ravel_multi_index((level, *flags), (level.max() + 1, *[2] * len(flags)))
    return [np.flatnonzero(codes == code) for code in np.flatnonzero(np.bincount(codes))]
