"""Tables as CSV that a spreadsheet opens without running anything in it."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from nhmodel.tables.table import TEXT, UserTable

# A lone sign (an ER code) and a plain number are no formula.
_FORMULA = re.compile(r"'+\s*[=@+-]|\s*[=@]|[\t\r]|\s*[+-](?!\s*$|[\d.]+(?:[eE][+-]?\d+)?$)")
_ESCAPED = r"^'('*\s*[=@+-])"


def csv_text(table: pd.DataFrame, separator: str = ",") -> str:
    """The table without its index. Text that would run as a formula gets a leading apostrophe.

    >>> print(csv_text(pd.DataFrame({"note": ["=1+1", "-"], "change": [-1.5, 2]})), end="")
    note,change
    '=1+1,-1.5
    -,2.0
    """
    return without_formulas(table).to_csv(index=False, sep=separator, lineterminator="\n")


def without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    return table.apply(_defused).rename(columns=_as_text)


def with_signs_restored(table: UserTable) -> UserTable:
    """A table from a CSV or Excel file, without the apostrophes that keep its text from running."""
    restored = {
        name: column.str.replace(_ESCAPED, r"\1", regex=True)
        for name, column in table.frame.items()
        if column.dtype == TEXT and column.str.startswith("'").any()
    }
    frame = pd.DataFrame(dict(table.frame.items()) | restored, copy=False)
    frame.columns = [name if (own := re.sub(_ESCAPED, r"\1", name)) in frame else own for name in frame]
    return replace(table, frame=frame)


def _defused(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biufmM" or not any(map(_FORMULA.match, column.astype(str).unique())):
        return column
    return column.map(_as_text)


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
