"""A column's unit: the one that its header names, unless its numbers speak against that."""

import re

import numpy as np

from nhmodel.breast.cohort.registry.settling.draft import Draft
from nhmodel.breast.cohort.registry.sizes import written_classes
from nhmodel.breast.cohort.registry.units import (
    DAY_ZERO,
    MM_PER_UNIT,
    NODE_STATUS,
    T_CATEGORY,
    UNIT_WORDS,
    UNITS_PER_YEAR,
)
from nhmodel.tables.cells import code_key, header_key, quoted
from nhmodel.tables.dates import YEARS

_LONGEST_YEARS = 50  # that more than a few patients can have been followed
_MOST_LISTED = 12
_USUAL_YEARS = 25  # past which a time is more likely in months


def settle_unit(draft: Draft, values: np.ndarray, doubt_headers: bool) -> None:
    """`values` are the column's numbers, without those that may be codes."""
    if draft.name == "nodes":
        _check_nodes(draft, values)
    elif draft.unit in DAY_ZERO:
        _check_serial_dates(draft, values)
    elif draft.field.units and not draft.unit:
        is_size = draft.field.kind == "size"
        draft.unit = _size_unit(draft, values) if is_size else _time_unit(draft, values, doubt_headers)


def _unit_written(draft: Draft) -> str | None:
    """The one unit that the header or its label names, or else that follows the numbers."""
    cells = draft.table.text(draft.header, slice(200))
    heading = header_key(f"{draft.header} {cells[0]}").split()  # a row of units may follow the header
    label = header_key(draft.table.column_labels.get(draft.header, ""))
    labelled = re.sub(r"\d+ ?\w+", "", label).split()  # "cut at 120 months" names no unit
    for words in (heading, labelled, re.findall(r"\d ?([a-z]+)", " ".join(cells).lower())):
        units = [unit for unit in draft.field.units if set(UNIT_WORDS.get(unit, ())) & set(words)]
        if len(units) == 1:
            return f"{units[0]} before" if "before" in words and draft.role == "visits" else units[0]
    return None


def _size_unit(draft: Draft, sizes: np.ndarray) -> str | None:
    written, sizes = _unit_written(draft), sizes[sizes > 0]
    units = {unit: unit for unit in MM_PER_UNIT}
    categories = T_CATEGORY in draft.field.units and len(sizes) > 0 and np.isin(sizes, (1, 2, 3, 4)).all()
    if categories and re.fullmatch(draft.field.aliases[-1], header_key(draft.header)):
        return T_CATEGORY
    low, high, scale = written_classes(draft.table, draft.header, None)
    limits = np.where(np.isinf(high), low, high)[np.isnan(scale) & ~np.isnan(low)]
    middle = np.median(np.append(sizes, limits)) if len(sizes) + len(limits) else np.nan
    if categories and not len(limits):
        doubt = "holds only whole numbers up to 4, which may be cm or classes"
        units["T category: 1 is up to 20 mm, 2 up to 50 mm, and 3 larger"] = T_CATEGORY
    elif middle > 8 if written == "cm" else middle < 6:
        doubt = f"has a median of {middle:.3g}, which looks like {'mm' if written == 'cm' else 'cm'}"
    elif written != "cm" and (tiny := (sizes < 2.5).sum()) > max(0.15 * len(sizes), 10):
        doubt = f"has {tiny:,} sizes under 2.5, as if some were in cm. If so, correct the file"
    else:
        return written or "mm"
    draft.ask(f"{doubt}. Which unit is it in?", ("unit",), units)
    return None


def _time_unit(draft: Draft, times: np.ndarray, doubt_headers: bool) -> str | None:
    written, units = _unit_written(draft), draft.field.units
    if not len(times):
        return written or units[0]
    top = np.quantile(abs(times), 0.95)
    unit = written or ("years" if "years" in draft.name else None)
    if draft.role == "visits" and times.min() >= 0 and "before" not in (unit or ""):
        doubt = "has no negative time, although screens come before diagnosis"
    elif unit is None:
        doubt = f"holds numbers up to {times.max():.6g}, and names no unit"
    elif top / abs(UNITS_PER_YEAR[unit]) > _LONGEST_YEARS or (unit == "years" and _is_long(draft, times)):
        doubt = f"reaches {times.max():.6g}, which looks like {'days' if top > 600 else 'months'}, not {unit}"
    elif draft.name == "followup_years" and unit == "days" and top < _LONGEST_YEARS and (times % 1).any():
        doubt = f"reaches only {times.max():.6g}, which looks like years, not days"
    elif doubt_headers:
        doubt = f"may not be in {unit}, as the follow-up is not"
    else:
        return unit
    draft.ask(f"{doubt}. Which unit is it in?", ("unit",), {unit: unit for unit in units if unit != "date"})
    return None


def _is_long(draft: Draft, years: np.ndarray) -> bool:
    """Whether these are possible as years, but likelier as months. Simulations may run longer."""
    if draft.name == "screens_years_before":
        return bool(np.quantile(years, 0.05) >= 10)
    return bool(np.quantile(abs(years), 0.5 if draft.table.find("synthetic") else 0.95) > _USUAL_YEARS)


def _check_nodes(draft: Draft, values: np.ndarray) -> None:
    """Counts of positive nodes have a long tail, which a status lacks, and no labels, which classes have."""
    top, positive = values.max(initial=0), np.count_nonzero(values > values.min(initial=1))
    labels = draft.table.labels_of(draft.header)
    labelled = any(code_key(code) != code_key(label) for code, label in labels.items())
    if draft.unit is None and (labelled or (top <= 3 and positive >= (3 if top == 1 else 20))):
        found = np.unique(values)
        choices = {f"No: {unit}, and the rest positive": unit for unit in NODE_STATUS}
        codes = [f"{value:g}" for value in found[:_MOST_LISTED]]
        listed = ", ".join(f"{code} for {quoted(labels[code])}" if code in labels else code for code in codes)
        draft.ask(
            f"holds only {listed}. Is it a count of positive nodes?",
            ("unit",),
            {"Yes: a count": "count"}
            | {k: unit for k, unit in choices.items() if NODE_STATUS[unit] in found},
        )


def _check_serial_dates(draft: Draft, values: np.ndarray) -> None:
    """Months since 1960, years and YYYYMM would all pass as days within a few years of each other."""
    low, high = (values.min(), values.max()) if len(values) else (np.nan, np.nan)
    if high < 1000 or YEARS[0] <= low <= high <= YEARS[-1] or low > 100 * YEARS[0]:
        units = {unit: unit for unit in draft.field.units if unit not in ("date", *DAY_ZERO)}
        doubt = f"runs from {low:.6g} to {high:.6g}, which cannot be days of a {draft.unit}"
        draft.ask(f"{doubt}. A year alone is too coarse. Which unit is it in?", ("unit",), units)
