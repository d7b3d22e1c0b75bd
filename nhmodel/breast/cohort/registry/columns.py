"""A table's mapped columns as sizes, codes and years since diagnosis, with the rows that they exclude."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nhmodel.breast.cohort.registry.fields import EMPTY_CELL, FIELDS, Role
from nhmodel.breast.cohort.registry.lists import Lists
from nhmodel.breast.cohort.registry.mapping import Mapping
from nhmodel.breast.cohort.registry.units import DATE_UNITS, DAY_ZERO, MONTH_UNITS, UNITS_PER_YEAR, unit_words
from nhmodel.breast.cohort.words import DAYS_PER_YEAR
from nhmodel.breast.model.screening import MAX_SCREENS
from nhmodel.breast.model.treatment import MAX_EPISODES
from nhmodel.errors import InputError
from nhmodel.tables.cells import EMPTY, READ, UNKNOWN, UNREADABLE, Ambiguity, Cells, code_key, quoted
from nhmodel.tables.dates import YEARS, date_parts
from nhmodel.tables.exclusions import Sieve
from nhmodel.tables.mapping import MISSING, Column
from nhmodel.tables.numbers import matches
from nhmodel.tables.table import DECIMAL_CHOICES, TEXT, UserTable


class MappedTable:
    """A table read by field. `diagnosis_days` is each row's date of diagnosis, once it is known."""

    def __init__(self, table: UserTable, role: Role, mapping: Mapping) -> None:
        self.table, self.fields, self.rules = table, FIELDS[role], mapping.rules
        self.columns = mapping.columns(role)
        self.declined = set(getattr(mapping, role)) - set(self.columns)
        self.sieve = Sieve(table, self.header("id"))
        self.diagnosis_days = np.full(len(table), np.nan)
        self.diagnosis_spread = np.zeros(len(table))

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def header(self, name: str) -> str | None:
        return self.columns[name].column if name in self.columns else None

    def exclude(self, rows: Any, reason: str, name: str = "") -> None:
        self.sieve.exclude(rows, reason, self.header(name))

    def flag(self, rows: Any, reason: str, name: str = "") -> None:
        self.sieve.flag(rows, reason, self.header(name))

    def cells(self, name: str) -> Cells:
        """A field as the file gives it: codes, numbers in its unit, or days since 1970. Empty if unmapped."""
        if (column := self.columns.get(name)) is None:
            return Cells(np.full(len(self.table), np.nan), np.full(len(self.table), EMPTY))
        missing, empty = column.meaning(MISSING), column.meaning(EMPTY_CELL)
        if meanings := self.fields[name].meanings:
            numbers = {
                code: meanings[meaning] for code, meaning in column.codes.items() if meaning != MISSING
            }
            return self.table.codes(column.column, numbers, missing)
        if column.unit == "date":
            return self.table.dates(column.column, missing, empty)
        words = unit_words({"age": "years", "diameter_min_mm": "mm"}.get(name, column.unit))
        cells = self.table.numbers(column.column, [*missing, *empty], words)
        if empty:
            cells.state[cells.unknown & ~self.table.numbers(column.column, missing, words).unknown] = EMPTY
        if column.unit in MONTH_UNITS:
            return _month_middles(cells, column.unit)
        return (
            replace(cells, values=np.floor(cells.values) + DAY_ZERO[column.unit])
            if column.unit in DAY_ZERO
            else cells
        )

    def years(self, name: str) -> Cells:
        """A time in years since diagnosis. A partial date's period is cut to start at diagnosis."""
        cells, unit = self.cells(name), self.columns[name].unit if name in self else "years"
        if unit not in DATE_UNITS:
            return Cells(cells.values / UNITS_PER_YEAR[str(unit)], cells.state)
        days = cells.values - self.diagnosis_days
        if cells.spread is not None and (partial := cells.spread > 0).any():
            last = days + cells.spread
            same = (days == 0) & (self.diagnosis_spread > 0)  # as the period of diagnosis: a rounded 0
            days = np.where(partial & (days < cells.spread) & (last > 0) & ~same, np.ceil(last / 2), days)
            self.note_partial(partial, name)
        return Cells(days / DAYS_PER_YEAR, cells.state)

    def note_partial(self, rows: np.ndarray, name: str) -> None:
        if self.rules.partial_dates == "exclude":
            self.exclude(rows, "date without a day or month", name)
        self.flag(rows, "date without a day or month: the middle of its period is assumed", name)

    def owning(self, owner: np.ndarray) -> np.ndarray:
        """Which rows are among these."""
        return np.bincount(owner, minlength=len(self.table)) > 0

    def year_lists(self, name: str) -> tuple[Lists, Cells]:
        """Several times in a cell: as years, with NaN for a word that is none; and each cell's state."""
        column = self.columns[name]
        if column.unit in DATE_UNITS or self.table.frame[column.column].dtype != TEXT:
            single = self.years(name)
            return Lists(np.arange(len(self.table)), single.values), single
        codes = column.meaning(MISSING), unit_words(column.unit), column.meaning(EMPTY_CELL)
        words, state = word_lists(self.table, name, column.column, *codes)
        years = replace(words, values=words.values / UNITS_PER_YEAR[str(column.unit)])
        return years, Cells(np.full(len(state), np.nan), state)

    def starts_with(self, name: str, prefixes: Iterable[str]) -> np.ndarray:
        """Which rows hold a code that starts with one of these, whatever its case and spacing.

        A number of one or two digits is a whole code: 1 is not the start of 12.
        """
        index, texts = self.table.distinct(self.columns[name].column)
        wanted = [re.escape(code_key(prefix).replace(" ", "")) for prefix in prefixes]
        start = re.compile(
            "|".join(each + r"(?!\d)" * (len(each) < 3 and each.isdecimal()) for each in wanted)
        )
        found = [bool(start.match(code_key(text).replace(" ", ""))) for text in texts.to_pylist()]
        return np.array(found)[index]

    def lacks(self, name: str) -> np.ndarray:
        """Which rows have nothing, or a missing-value code, in a column of text."""
        column = self.columns[name]
        return self.table.codes(column.column, {}, column.meaning(MISSING)).missing


def calendar_years(table: UserTable, column: Column) -> np.ndarray:
    """The year in each cell of a column of years or of dates, and NaN where there is none."""
    if table.holds_dates(column.column):
        index, texts = table.distinct(column.column)
        parts = [date_parts(code_key(text)) for text in texts.to_pylist()]
        years = np.array([each[0] if each else np.nan for each in parts])[index]
    else:
        years = table.numbers(column.column, column.meaning(MISSING)).values
    return np.where((years > 1900) & (years < YEARS.stop), years, np.nan)


def _month_middles(cells: Cells, unit: str) -> Cells:
    """Months since 1960, or numbers such as 200801, as dates without a day."""
    year, month = divmod(np.nan_to_num(cells.values).clip(-1e6, 1e6).astype(int), 100)
    months = (year - 1970) * 12 + month - 1 if unit == "YYYYMM" else year * 100 + month - 120
    possible = (abs(months) < 12 * 130) & ((unit != "YYYYMM") | ((month >= 1) & (month <= 12)))
    state = np.where((cells.state == READ) & ~possible, UNREADABLE, cells.state)
    middles = months.astype("M8[M]").astype("M8[D]").astype(float) + 15
    return Cells(np.where(state == READ, middles, np.nan), state, np.where(state == READ, 15.0, 0))


def word_lists(
    table: UserTable,
    name: str,
    header: str,
    missing: Collection[str],
    units: Collection[str],
    empty: Collection[str] = (),
) -> tuple[Lists, np.ndarray]:
    """The numbers of each cell, and each cell's state."""
    if table.frame[header].dtype != TEXT:
        single = table.numbers(header, missing)
        return Lists(np.arange(len(table)), single.values), single.state
    most, things = (MAX_SCREENS, "screens") if "screens" in name else (MAX_EPISODES, "therapy episodes")
    index, texts = table.distinct(header)
    if empty:
        texts = pc.if_else([code_key(text) in empty for text in texts.to_pylist()], "", texts)
    lists = pc.utf8_split_whitespace(_spaced(table, header, texts, units), max_splits=most)
    lengths = pc.list_value_length(lists).to_numpy()
    if lengths.max() > most:
        raise InputError(
            f"Row {table.rows[np.argmax(lengths[index] > most)]} of {table.name} has more than the limit of "
            f"{most} {things} a patient, in {quoted(header)}."
        )
    words = table.numbers_among(header, lists.flatten(), missing, units)
    starts = lengths.cumsum() - lengths
    state = np.maximum.reduceat(words.state, starts)  # the worst of its words
    state[(state == EMPTY) & (words.state[starts] == READ)] = READ
    state[matches(texts, "(?i)^not known$")] = UNKNOWN
    owner = np.repeat(np.arange(len(index)), lengths[index])
    return Lists(owner, words.values[starts[index][owner] + Lists(owner, owner).places]), state[index]


def _spaced(table: UserTable, header: str, texts: pa.Array, units: Collection[str]) -> pa.Array:
    """The texts with nothing but spaces between their numbers."""
    if matches(texts, "[^0-9. ]").any():
        after = "|".join(("", *units))
        texts = pc.replace_substring_regex(texts, rf"(?i)([0-9]) *({after})( *; *| *, +|$| +)", r"\1 ")
        texts = pc.utf8_trim_whitespace(pc.replace_substring_regex(texts, r"(?i)^never$|^[\[(]|[\])]$", ""))
    if not (commas := matches(texts, "[0-9],[0-9]")).any():
        return texts
    example = texts[commas.argmax()].as_py()
    listed = any(
        re.search(r",\d+,|\.\d+,\d|,\d+\.", text) for text in texts.filter(commas)[:5000].to_pylist()
    )
    if listed or table.decimal == ".":
        return pc.replace_substring(texts, ",", " ")
    elsewhere = table.marks_elsewhere(header)
    if table.decimal == "," or elsewhere == {","} or (table.separator == ";" and elsewhere != {"."}):
        return texts
    raise Ambiguity(
        f"In {table.name}, {quoted(header)} holds {quoted(example)}, whose comma may be a decimal mark or "
        "stand between two numbers. Separate them with spaces, or say which decimal mark the file uses.",
        "decimal",
        DECIMAL_CHOICES,
    )
