"""A user's table, and its columns read as numbers, codes or dates. Nothing is guessed."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nhmodel.errors import InputError
from nhmodel.plurals import counted
from nhmodel.tables.cells import (
    EMPTY,
    EMPTY_WORDS,
    READ,
    UNKNOWN,
    UNREADABLE,
    YES_NO,
    Ambiguity,
    Cells,
    blank_state,
    code_key,
    header_key,
    listed,
    quoted,
)
from nhmodel.tables.dates import DateOrder, date_parts, look_swapped, orders_shown, parse_dates
from nhmodel.tables.numbers import decimal_marks, matches, parse_numbers

TEXT = pd.StringDtype("pyarrow")
NOTES, TOTALS = "a note, not data", "a row of totals"  # among the `faults`
LONGEST_NUMBER = 15  # digits that a float, and so a spreadsheet, keeps
DECIMAL_CHOICES = {"Decimal point: 1.5 is one and a half": ".", "Decimal comma: 1,5 is one and a half": ","}
ORDER_CHOICES = {"Day first: 03/04 is 3 April": "day first", "Month first: 03/04 is 4 March": "month first"}

Decimal = Literal[".", ","]


@dataclass(frozen=True, eq=False, repr=False)
class UserTable:
    """The rows under the header, without the empty ones. A column is trimmed text, or as its file typed it.

    `rows` are their numbers as a spreadsheet shows them. `faults` gives, by reason, the positions of rows
    that are no data, such as one with too many cells: they are kept, emptied, so that they can be counted.
    `column_labels` and `value_labels` are a Stata, SAS or SPSS file's, the latter by column and `code_key`.
    `decimal` and `date_order` settle what the cells do not; set them with `dataclasses.replace`.
    """

    name: str
    frame: pd.DataFrame
    rows: np.ndarray
    separator: str = ""
    faults: Mapping[str, np.ndarray] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    column_labels: Mapping[str, str] = field(default_factory=dict)
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    _distinct: dict[str, tuple[np.ndarray, pa.Array]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.frame)

    def __repr__(self) -> str:
        return f"<UserTable {self.name}: {counted(len(self), 'row')}, {counted(len(self.headers), 'column')}>"

    @property
    def headers(self) -> list[str]:
        return list(self.frame.columns)

    def head(self, rows: int) -> "UserTable":
        """The first rows, in a table that holds nothing of the others."""
        first = np.arange(min(rows, len(self)))
        return replace(
            self, frame=self.frame[:rows].take(first), rows=self.rows[first], faults={}, _distinct={}
        )

    def find(self, *names: str) -> str | None:
        """The header that is the first of these names to be there, in any case and punctuation."""
        for name in names:
            found = self._headers_by_key.get(_letters(name), [])
            if name in found and f"{name} (2)" not in self.frame:
                return name
            if len(found) > 1 or (found and f"{found[0]} (2)" in self.frame):
                raise InputError(f"{self.name} has two columns named {quoted(name)}. Rename or remove one.")
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> str:
        """As `find`, but a column that is absent is an error."""
        if (header := self.find(*names)) is None:
            raise InputError(
                f"{self.name} has no column {quoted(names[0])}. Its columns are {listed(self.headers)}."
            )
        return header

    def as_choices(self, headers: Iterable[str]) -> dict[str, Any]:
        """These headers as a question's choices, each shown with its label."""
        return {f"{h}: {self.column_labels[h]}" if h in self.column_labels else h: h for h in headers}

    def labels_of(self, column: str) -> dict[str, str]:
        """The label of each text in a column, if every one that holds a value has a label."""
        if not (labels := self.value_labels.get(column)):
            return {}
        texts = [text for text in self.distinct(column)[1].to_pylist() if text not in ("", "unknown")]
        return {t: labels[code_key(t)] for t in texts} if all(code_key(t) in labels for t in texts) else {}

    def recoded(self, column: str, texts: Mapping[str, str]) -> "UserTable":
        frame = self.frame.assign(**{column: self.text(column).replace(texts)})
        return replace(self, frame=frame, _distinct={})

    def distinct(self, column: str) -> tuple[np.ndarray, pa.Array]:
        """Each row's position among the column's distinct texts, and those texts."""
        if column not in self._distinct:
            encoded = pa.chunked_array(pa.array(self.frame[column])).combine_chunks()
            encoded = encoded.dictionary_encode(null_encoding="encode")
            texts = encoded.dictionary
            if pa.types.is_timestamp(texts.type):
                texts = pc.floor_temporal(texts, unit="day").cast(pa.date32())
            elif pa.types.is_floating(texts.type) and pc.all(pc.equal(pc.floor(texts), texts)).as_py():
                texts = pa.array([None if v is None else f"{v:.0f}" for v in texts.to_pylist()], pa.string())
            self._distinct[column] = encoded.indices.to_numpy(), texts.cast(pa.large_string()).fill_null("")
        return self._distinct[column]

    def text(self, column: str, rows: Any = slice(None)) -> pd.Series:
        index, texts = self.distinct(column)
        return pd.Series(pd.arrays.ArrowStringArray(texts.take(index[rows])), name=column)

    def numbers(self, column: str, missing: Iterable[Any] = (), units: Collection[str] = ()) -> Cells:
        """A column of numbers. `missing` are its missing-value codes; a cell may end in one of `units`."""
        if self.frame[column].dtype.kind in "iuf":
            values = self.frame[column].to_numpy(float, na_value=np.nan)
            state = np.select([np.isnan(values), np.isinf(values)], [EMPTY, UNREADABLE], READ)
            return _without_codes(Cells(values, state), None, missing)
        index, texts = self.distinct(column)
        return self.numbers_among(column, texts, missing, units)[index]

    def numbers_among(
        self, column: str, texts: pa.Array, missing: Iterable[Any] = (), units: Collection[str] = ()
    ) -> Cells:
        """Some texts of a column, or words of them, as numbers."""
        decided: dict[bool, bool] = {}

        def is_decimal(example: str) -> bool:
            if (comma := "," in example) not in decided:
                decided[comma] = self._decimal_mark(column, texts, example) in example
            return decided[comma]

        return _without_codes(parse_numbers(texts, is_decimal, units), texts, missing)

    def codes(
        self, column: str, meanings: Mapping[Any, float] = YES_NO, missing: Iterable[Any] = ()
    ) -> Cells:
        """A column of codes, as the numbers that they mean. By default yes is 1 and no is 0."""
        index, texts = self.distinct(column)
        unknown = set(map(code_key, missing))
        known = {key: value for code, value in meanings.items() if (key := code_key(code)) not in unknown}
        keys = [code_key(text) for text in texts.to_pylist()]
        state = [READ if key in known else blank_state(key, unknown, EMPTY_WORDS) for key in keys]
        return Cells(np.array([known.get(key, np.nan) for key in keys]), np.array(state, np.int8))[index]

    def dates(self, column: str, missing: Iterable[Any] = (), empty: Iterable[Any] = ()) -> Cells:
        """A column of dates. `missing` are codes for an unknown date, and `empty` for no date."""
        index, texts = self.distinct(column)
        codes = set(map(code_key, missing)), set(map(code_key, empty))
        return parse_dates(texts.to_pylist(), lambda text: self._order(column, text), *codes)[index]

    def holds_dates(self, column: str) -> bool:
        """Whether most of the column's texts with a digit are shaped like a date."""
        texts = self.distinct(column)[1][:1000]
        keys = [code_key(text) for text in texts.filter(matches(texts, "[0-9]"))[:200].to_pylist()]
        return sum(date_parts(key) is not None for key in keys) * 2 >= len(keys) > 0

    def checked(
        self, column: str, cells: Cells, rule: str = "a number", optional: bool = False
    ) -> np.ndarray:
        """The cells' values, for a reader that excludes nothing: the first bad row is an error."""
        for reason, positions in self.faults.items():
            if reason != NOTES:
                row = self.rows[positions[0]]
                raise InputError(f"Row {row} of {self.name}: {reason}. Correct or remove it.")
        bad = np.flatnonzero(cells.unreadable if optional else cells.state != READ)
        bad = np.setdiff1d(bad, self.faults.get(NOTES, [])).astype(int)
        if len(bad):
            cell = self.text(column, bad[:1])[0]
            more = (
                f" So {'is' if len(bad) == 2 else 'are'} {counted(len(bad) - 1, 'more row')}."
                if len(bad) > 1
                else ""
            )
            raise InputError(
                f"Row {self.rows[bad[0]]} of {self.name}: {quoted(column)} is "
                f"{quoted(cell) if cell else 'empty'}, but must be {rule}.{more}"
            )
        return cells.values

    def typed(self, column: str, rows: Any = slice(None)) -> pd.Series:
        """Some rows of a column whose meaning is not known: numbers if all are, and otherwise text.

        Spellings of a category that differ only in case or spacing become the commonest one.
        """
        if self.frame[column].dtype != TEXT:
            return _whole_if_all(self.frame[column].iloc[rows].reset_index(drop=True))
        index, texts = self.distinct(column)
        index, used = pd.factorize(index[rows])
        texts = texts.take(used)
        try:
            if not matches(texts, f"^-?[0-9]{{{LONGEST_NUMBER + 1},}}$").any() and not any(
                (cells := self.numbers_among(column, part)).unreadable.any() for part in (texts[:50], texts)
            ):
                return _whole_if_all(pd.Series(cells.values[index], name=column))
        except Ambiguity:
            pass
        labels = np.array(texts.to_pylist(), dtype=object)
        if len(labels) <= 1000:
            spelling: dict[str, Any] = dict.fromkeys(EMPTY_WORDS)
            for position in np.argsort(-np.bincount(index), kind="stable"):
                labels[position] = spelling.setdefault(code_key(labels[position]), labels[position])
        labels[labels == ""] = None
        return pd.Series(labels[index], name=column)

    def marks_elsewhere(self, column: str) -> set[str]:
        """The decimal marks that the other columns show."""
        others = (self.frame[name] for name in self.headers if name != column)
        return set().union(*(decimal_marks(pa.array(c[:5000])) for c in others if c.dtype == TEXT))

    @cached_property
    def _headers_by_key(self) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {}
        for header in self.headers:
            grouped.setdefault(_letters(header), []).append(header)
        return grouped

    def _decimal_mark(self, column: str, texts: pa.Array, example: str) -> str:
        if self.decimal:
            return self.decimal
        marks = decimal_marks(texts) or self.marks_elsewhere(column)
        if len(marks) == 1:
            return marks.pop()
        hundreds = matches(texts, "^[1-9][0-9]{2}$").any()
        if "." in example and not marks and not hundreds and self.separator != ";":
            return "."
        raise Ambiguity(
            f"In {self.name}, {quoted(column)} holds {example}, which may be {re.sub('[.,]', '', example)} "
            "or a number with three decimals. Say which decimal mark the file uses.",
            "decimal",
            DECIMAL_CHOICES,
        )

    def _order(self, column: str, example: str) -> DateOrder:
        def shown_in(name: str) -> dict[DateOrder, str]:
            texts = self.distinct(name)[1]
            return orders_shown(texts.filter(matches(texts, "^[0-9]{1,2}[-/.]")).to_pylist())

        if len(own := shown_in(column)) > 1:
            raise InputError(
                f"In {self.name}, {quoted(column)} holds both {quoted(own['day first'])}, day first, "
                f"and {quoted(own['month first'])}, month first. Export the dates in one format."
            )
        if own and look_swapped(self.distinct(column)[1].to_pylist()):
            raise InputError(
                f"In {self.name}, {quoted(column)} holds dates as text, such as {quoted(*own.values())}, and "
                "true dates only up to the 12th of a month. A spreadsheet has swapped their day and month. "
                "Give the file as the registry delivered it."
            )
        if order := next(iter(own), self.date_order):
            return order
        orders = {
            order for name in self.headers if self.frame[name].dtype == TEXT for order in shown_in(name)
        }
        if len(orders) == 1:
            return orders.pop()
        raise Ambiguity(
            f"In {self.name}, {quoted(column)} holds {quoted(example)}, and no other date settles whether "
            "the day or the month comes first. Say which date order the file uses.",
            "date_order",
            ORDER_CHOICES,
        )


def _letters(header: str) -> str:
    return header_key(header).replace(" ", "") or header


def _whole_if_all(column: pd.Series) -> pd.Series:
    whole = column.dtype.kind == "f" and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.astype(int) if whole else column


def _without_codes(cells: Cells, texts: pa.Array | None, missing: Iterable[Any]) -> Cells:
    keys, state = set(map(code_key, missing)), cells.state.copy()
    for code in pd.to_numeric([key.replace(",", ".") for key in keys], "coerce"):
        state[np.isclose(cells.values, code, rtol=1e-7, atol=0)] = UNKNOWN  # as single precision keeps it
    if keys and texts is not None:
        words = np.flatnonzero(cells.state != READ)
        state[words[[code_key(text) in keys for text in texts.take(words).to_pylist()]]] = UNKNOWN
    return Cells(np.where(state == READ, cells.values, np.nan), state)
