"""Which checks a column needs, by the kind of its field."""

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.registry.columns import calendar_years, word_lists
from nhmodel.breast.cohort.registry.fields import AS_WRITTEN
from nhmodel.breast.cohort.registry.settling.codes import settle_codes
from nhmodel.breast.cohort.registry.settling.draft import Draft
from nhmodel.breast.cohort.registry.settling.missing import settle_far_dates, settle_suspects, suspect_codes
from nhmodel.breast.cohort.registry.settling.unit import settle_unit
from nhmodel.breast.cohort.registry.units import DAY_ZERO, UNIT_WORDS
from nhmodel.tables.mapping import Column

_WITHOUT_CODES = ("quantity", "case_weight", "diameter_min_mm", "diagnosis_year")
_ROWS_SAMPLED = 5000  # of a column of lists
_EVERY_UNIT = tuple(word for words in UNIT_WORDS.values() for word in words)


def settle(draft: Draft, doubt_headers: bool = False) -> None:
    """`doubt_headers` asks for a time's unit although its header gives one."""
    if draft.field.kind == "code":
        settle_codes(draft)
    elif draft.field.kind in ("time", "times") and _holds_dates(draft):
        draft.unit = "date"
        settle_far_dates(draft)
    elif draft.field.kind not in ("id", "text") and draft.name not in _WITHOUT_CODES:
        values = _numbers(draft)
        suspects = suspect_codes(draft, values)
        settle_unit(draft, values[~np.isin(values, suspects)], doubt_headers)
        if not draft.questions:
            settle_suspects(draft, suspects, values)


def is_mostly_possible(draft: Draft) -> bool:
    """False for a column that only shares a covariate's name, such as age groups or a centred age."""
    if draft.name == "diagnosis_year":
        return bool(np.isnan(calendar_years(draft.table, Column(column=draft.header))).mean() < 0.5)
    if draft.field.kind != "number":
        return True
    cells, (low, high) = draft.table.numbers(draft.header, draft.missing, _EVERY_UNIT), draft.field.limits
    return bool((cells.unreadable | (cells.values < low) | (cells.values > high)).mean() < 0.2)


def _holds_dates(draft: Draft) -> bool:
    if draft.unit not in (None, *DAY_ZERO) or "date" not in draft.field.units:
        return draft.unit == "date"
    return draft.table.holds_dates(draft.header)


def _numbers(draft: Draft) -> np.ndarray:
    missing = [*draft.missing, *(code for code, meaning in draft.codes.items() if meaning != AS_WRITTEN)]
    if draft.field.kind == "times":
        top = draft.table.head(_ROWS_SAMPLED)
        values = word_lists(top, draft.name, draft.header, missing, _EVERY_UNIT)[0].values
    else:
        values = draft.table.numbers(draft.header, missing, _EVERY_UNIT).values
        values = values if draft.role == "patients" else pd.unique(values)  # of millions of rows
    return values[~np.isnan(values)].round(4)  # 99.9 may have passed through single precision
