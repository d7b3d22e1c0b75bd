"""Look at your cohort: the distributions in which a misread file shows, as tables to draw."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.strata import stratify, stratifying_columns
from nhmodel.plurals import counted

EVERYONE = "All patients"

_MOST_BINS = 60
_WIDTHS = (1 / 12, 0.25, 0.5, 1, 2, 5, 10)
_YEARS_AFTER_A_STOP = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5])


@dataclass(frozen=True, eq=False)
class Look:
    """One picture. `table` has a row for each `group` and bin, from `low` to `high`, with its `value`.

    `caption` says what to look for.
    """

    title: str
    x_label: str
    y_label: str
    caption: str
    table: pd.DataFrame


def look_at(
    cohort: Cohort, split_by: str | None = None, collection_gaps: pd.DataFrame | None = None
) -> list[Look]:
    """Sizes, follow-up, years on therapy, gaps between collections and events by time since therapy stopped.

    `split_by` is one of `splitting_columns`, and `collection_gaps` those of the cohort's `Review`. What the
    cohort does not record is left out.

    >>> import nhmodel as nh
    >>> looks = look_at(nh.simulate(nh.load_model("stockholm"), 500, seed=1), "detection")
    >>> looks[0].title, looks[0].table.group.unique().tolist(), int(looks[0].table.value.sum())
    ('Tumour sizes', ['screen-detected', 'symptomatic'], 500)
    """
    groups = stratify(cohort, split_by) if split_by else pd.Categorical([EVERYONE]).repeat(len(cohort))
    looks = [
        Look(
            "Tumour sizes",
            "Diameter (mm)",
            "Patients",
            class_caption(cohort)
            or "A peak under 5 mm suggests that sizes are in cm, and one at 99 a code for unknown. A sharp "
            "edge suggests that the study took only some sizes.",
            _histogram(cohort.diameter_mm, groups),
        ),
        Look(
            "Follow-up",
            f"Years to {cohort.endpoint} or censoring",
            "Patients",
            "Check the range against the study's length. Regular spikes show rounded times.",
            _histogram(cohort.followup_years, groups),
        ),
    ]
    if cohort.therapy is None:
        return looks
    years = cohort.therapy.years_within(cohort.followup_years[:, None]).ravel()
    if (treated := years > 0).any():
        caption = (
            f"Of the {counted(treated.sum(), 'treated patient')}, during follow-up. Expect a peak at the "
            "planned length; one at half of it suggests that a collection lasts longer than is assumed."
        )
        table = _histogram(years[treated], groups[treated])
        looks.append(Look("Years on therapy", "Years", "Patients", caption, table))
    if collection_gaps is not None and len(collection_gaps):
        months = collection_gaps.months.to_numpy().clip(max=24)
        table = _histogram(months, groups[collection_gaps.patient.to_numpy()])
        caption = (
            "The main peak should lie below the gap that ends an episode, 4 months unless you change "
            "that rule. Gaps of over 24 months are drawn at 24."
        )
        looks.append(Look("Gaps between collections", "Months", "Gaps", caption, table))
    if len(table := events_after_stops(cohort, groups)):
        caption = (
            f"The rate of {cohort.endpoint}. A spike at the left suggests that therapy was stopped because "
            "of the relapse, which makes therapy look better than it is."
        )
        labels = "Years since therapy stopped", "Events per 100 years at risk"
        looks.append(Look("Events after therapy stops", *labels, caption, table))
    return looks


def class_caption(cohort: Cohort) -> str:
    """What a histogram of sizes must say if some are classes."""
    count = int(np.less(*cohort.diameter_limits_mm).sum())
    typical = f"A size class ({counted(count, 'patient')}) is drawn at an assumed, typical size."
    return typical if count else ""


def splitting_columns(cohort: Cohort) -> list[str]:
    """What `look_at` can split by."""
    return ["diameter_mm", *stratifying_columns(cohort)]


def events_after_stops(cohort: Cohort, groups: pd.Categorical) -> pd.DataFrame:
    """`events`, `years_at_risk` and their rate per 100 as `value`, by group and years since a stop."""
    assert cohort.therapy is not None
    end = cohort.followup_years[:, None]
    resumed = np.column_stack([cohort.therapy.start, np.full(len(cohort), np.nan)])[:, 1:]
    patient, episode = np.nonzero((off := np.fmin(resumed, end) - cohort.therapy.stop) > 0)
    years = off[patient, episode]
    event = cohort.metastasis[patient] & ~(resumed < end)[patient, episode]
    rows = []
    for code, group in enumerate(groups.categories):
        hers = groups.codes[patient] == code
        own, ended = years[hers], years[hers & event]
        for low, high in pairwise(_YEARS_AFTER_A_STOP):
            if at_risk := (own.clip(low, high) - low).sum():
                events = int(((ended > low) & (ended <= high)).sum())
                rows.append((group, low, high, 100 * events / at_risk, events, at_risk))
    return pd.DataFrame(rows, columns=["group", "low", "high", "value", "events", "years_at_risk"])


def _histogram(values: np.ndarray, groups: pd.Categorical) -> pd.DataFrame:
    width = next(width for width in _WIDTHS if values.max() < _MOST_BINS * width)
    bins = (values / width + 1e-9).astype(int)
    count = bins.max() + 1
    counts = np.bincount(groups.codes.astype(int) * count + bins, minlength=len(groups.categories) * count)
    low = np.tile(np.arange(count) * width, len(groups.categories))
    return pd.DataFrame(
        {"group": groups.categories.repeat(count), "low": low, "high": low + width, "value": counts}
    )
