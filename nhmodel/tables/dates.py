"""Dates as registries and spreadsheets write them. One column is always read in one order."""

import calendar
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

from nhmodel.errors import InputError
from nhmodel.tables.cells import NOTHING_WORDS, READ, Cells, blank_state, code_key, quoted

DateOrder = Literal["day first", "month first"]

YEARS = range(1880, 2100)  # any other year is a code

_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = {  # in English, Swedish, Dutch and German
    name: number
    for number, names in enumerate(
        ("jan", "feb", "mar mrt maa mär mrz", "apr", "may maj mei mai", "jun", "jul", "aug", "sep", "oct okt",
         "nov", "dec dez"), 1
    )
    for name in names.split()
}  # fmt: skip
_TIME = re.compile(r"[t :]\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?$")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)")
_YEAR, _DAY, _NAME = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)", r"(?P<month>[a-zä]{3})[a-z]*"
_OTHER_FORMS = [
    re.compile(form)
    for form in (
        rf"{_DAY}[-/. ]*{_NAME}[-/., ]*{_YEAR}",
        rf"{_NAME}[-/. ]*{_DAY}[-/., ]+{_YEAR}",
        rf"(?P<year>\d{{4}})[-/. ]*{_NAME}(?:[-/. ]*{_DAY})?",
        rf"{_NAME}[-/., ]*{_YEAR}",
        r"(?P<year>\d{4})[-/m](?P<month>\d\d?)",
        r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
    )
]


def parse_dates(
    texts: Sequence[str],
    order_for: Callable[[str], DateOrder],
    missing: Collection[str] = (),
    empty: Collection[str] = (),
) -> Cells:
    """Read each text as days since 1970. `order_for` is asked once, about the first such as 03/04/2020.

    `missing` and `empty` hold the `code_key` of codes for an unknown date, and for no date.

    >>> days = parse_dates(["1970-01-31", "31JAN1970", "31/01/1970", "19700100"], lambda _: "day first")
    >>> days.values.tolist(), days.spread.tolist()
    ([30.0, 30.0, 30.0, 15.0], [0.0, 0.0, 0.0, 15.0])
    """
    first = next(filter(_needs_order, map(code_key, texts[:20])), None)
    order, form = None, "%Y-%m-%d"
    if first and re.fullmatch(r"\d\d\D\d\d\D\d{4}", first):
        order = order_for(first)
        form = first[2].join(("%d", "%m", "%Y") if order == "day first" else ("%m", "%d", "%Y"))
    standard = pd.to_datetime(texts, format=form, errors="coerce")  # most files need no more
    usual = np.isin(standard.year, YEARS) & [
        len(t) == 10 and t not in missing and t not in empty for t in texts
    ]
    values, spread = np.where(usual, standard.to_numpy("M8[D]").astype(float), np.nan), np.zeros(len(texts))
    state, nothing = np.full(len(texts), READ, dtype=np.int8), NOTHING_WORDS | set(empty)
    for index in np.flatnonzero(~usual).tolist():
        text = texts[index]
        key = code_key(text)
        if order is None and _needs_order(key):
            order = order_for(text)
        parts = None if key in missing or key in nothing else date_parts(key, order)
        if parts and (period := _period(*parts)):
            values[index], spread[index] = sum(period) // 2 - _EPOCH, (period[1] - period[0] + 1) // 2
        else:
            state[index] = blank_state(key, missing, nothing)
    return Cells(values, state, spread)


def date_parts(key: str, order: DateOrder | None = None) -> tuple[int, int, int] | None:
    """The year, month and day of a text that is shaped like a date. They may be impossible.

    >>> [date_parts(key) for key in ("15-jan-08", "15jan08", "2008-01", "jan 2008")]
    [(2008, 1, 15), (2008, 1, 15), (2008, 1, 0), (2008, 1, 0)]
    """
    key = _TIME.sub("", key) if ":" in key else key
    if match := _YEAR_FIRST.fullmatch(key):
        return int(match[1]), int(match[2] or match[4]), int(match[3] or match[5])
    if match := _YEAR_LAST.fullmatch(key):
        first, second, year = int(match[1]), int(match[2]), _full_year(match[3])
        return (year, first, second) if order == "month first" else (year, second, first)
    for form in _OTHER_FORMS:
        if (match := form.fullmatch(key)) and ((month := match["month"]).isdecimal() or month in _MONTHS):
            day = match.groupdict().get("day") or 0
            return _full_year(match["year"]), _MONTHS.get(month) or int(month), int(day)
    return None


def typed_date(text: str, what: str, order: DateOrder | None = None) -> date:
    """One date that someone has typed, in any form that a column may have.

    >>> typed_date("31/12/2018", "The end of the study")
    datetime.date(2018, 12, 31)
    """
    key = code_key(text)
    readings = {
        date(*parts)
        for each in ("day first", "month first")
        if (parts := date_parts(key, each)) and parts[2] and _period(*parts)
    }
    if len(readings) > 1 and order and (parts := date_parts(key, order)):
        return date(*parts)
    if len(readings) != 1:
        fault = "whose day or month may come first" if readings else "which is not a full date"
        raise InputError(
            f"{what} is {quoted(text)}, {fault}. Write it as year-month-day, such as 2018-12-31."
        )
    return readings.pop()


def orders_shown(texts: Iterable[str]) -> dict[DateOrder, str]:
    """Each order that some date can only be read in, with that date. A two-digit year settles nothing."""
    shown: dict[DateOrder, str] = {}
    for text in texts:
        if (match := _YEAR_LAST.match(text)) and int(match[3]) in YEARS:
            first, second = int(match[1]), int(match[2])
            if min(first, second) <= 12 < max(first, second) <= 31:
                shown.setdefault("day first" if first > 12 else "month first", text)
    return shown


def look_swapped(texts: Iterable[str]) -> bool:
    """Whether no year-first date is past the 12th, as when a spreadsheet took 03/04 but not 13/04."""
    days = [int(match[3] or match[5]) for text in texts if (match := _YEAR_FIRST.match(text))]
    return len(days) >= 8 and 1 < max(days) <= 12


def _full_year(digits: str) -> int:
    """Two digits are the latest such year that is not in the future."""
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year <= date.today().year % 100 else 1900)


def _needs_order(key: str) -> bool:
    match = _YEAR_LAST.match(key)
    return bool(match and (len(match[3]) == 2 or (int(match[3]) in YEARS and int(match[1]) != int(match[2]))))


def _period(year: int, month: int, day: int) -> tuple[int, int] | None:
    """The first and last day that a date may be, as ordinals. A month or day of 0 is unknown."""
    if year not in YEARS or (day and not month):
        return None
    try:
        last_day = day or calendar.monthrange(year, month or 12)[1]
        return date(year, month or 1, day or 1).toordinal(), date(year, month or 12, last_day).toordinal()
    except ValueError:
        return None
