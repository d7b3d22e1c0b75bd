"""Codes among numbers and dates, such as 999 or 1900-01-01, that stand for no value."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from nhmodel.breast.cohort.registry.fields import AS_WRITTEN, EMPTY_CELL, EVENTS
from nhmodel.breast.cohort.registry.settling.draft import Draft
from nhmodel.breast.cohort.registry.units import DATE_UNITS, MM_PER_UNIT, UNITS_PER_YEAR
from nhmodel.breast.model.patient import DIAMETER_RANGE_MM
from nhmodel.tables.cells import code_key, quoted
from nhmodel.tables.dates import YEARS, date_parts
from nhmodel.tables.mapping import MISSING
from nhmodel.tables.numbers import matches

_CODES = (77, 88, 99, 99.9, 777, 888, *range(989, 1000), 999.9, 7777, 8888, 9998, 9999, 99999, 999999)
_NEGATIVE_CODES = (-1, -9, -99, -999, -9999)
_UNKNOWN_DATE = (8000, 8, 8)  # BCAC's
_MOST_QUESTIONS = 12


def suspect_codes(draft: Draft, values: np.ndarray) -> list[float]:
    """The customary codes that lie far from every other value, and 0 as most patients' time of an event."""
    top = values[~np.isin(values, _CODES)].max(initial=0)
    negative = _NEGATIVE_CODES if draft.role == "patients" else ()
    suspects = np.intersect1d(values, [*(code for code in _CODES if code > 1.4 * top), *negative]).tolist()
    zero = draft.name in EVENTS and draft.may_not_happen and (values == 0).sum() > 0.5 * len(draft.table)
    return [*suspects, 0] if zero else suspects


def settle_suspects(draft: Draft, suspects: list[float], values: np.ndarray) -> None:
    """A code that cannot be a value is missing. One that could be is a question."""
    if draft.field.kind == "size":
        low, high = np.divide(DIAMETER_RANGE_MM, MM_PER_UNIT.get(str(draft.unit), 1))
        suspects = [
            *suspects,
            *(code for code in np.intersect1d(values, (0, *_CODES)) if not low <= code <= high),
        ]
    elif draft.field.kind == "number":
        low, high = draft.field.limits
    else:
        low, high = 0, np.inf if draft.unit in DATE_UNITS else 70 * abs(UNITS_PER_YEAR[str(draft.unit)])
    for code in dict.fromkeys(suspects):
        if not draft.is_open(text := f"{code:.10g}"):
            continue
        choices = {"Unknown": MISSING} | ({"A true value": AS_WRITTEN} if low <= code <= high else {})
        if draft.may_not_happen:
            choices["There was none"] = EMPTY_CELL
        if len(choices) == 1:
            draft.missing.append(text)
        elif (values == code).sum() > 1 or AS_WRITTEN not in choices.values():
            draft.ask(f"holds {text}, which may be a code. What does it mean?", ("codes", text), choices)


def settle_far_dates(draft: Draft) -> None:
    for text in _far_dates(draft.table.distinct(draft.header)[1]):
        if not draft.is_open(text):
            continue
        if date_parts(code_key(text)) == _UNKNOWN_DATE or not draft.may_not_happen:
            draft.missing.append(text)
        elif len(draft.questions) < _MOST_QUESTIONS:
            choices = {"It happened, on an unknown date": MISSING, "There was none": EMPTY_CELL}
            draft.ask(
                f"holds {quoted(text)}, which is no true date. What does it mean?",
                ("codes", code_key(text)),
                choices,
            )


def _far_dates(texts: pa.Array) -> Iterator[str]:
    usual = matches(texts, "^(19|20)[0-9]{2}[-/.0-9]|[-/.](19|20)[0-9]{2}$") & ~matches(texts, "^1900|1900$")
    for text in texts.filter(~usual).to_pylist():
        key = code_key(text)
        parts = date_parts(key)
        if key == "0" or (parts and (parts[0] not in YEARS or parts[0] <= 1900)):
            yield text
