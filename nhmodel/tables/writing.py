"""Writing a table in the format that its file name asks for."""

import io
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from nhmodel.errors import InputError
from nhmodel.tables.export import csv_text, without_formulas
from nhmodel.tables.formats import checked_suffix
from nhmodel.tables.replacing import write_file

_SHEET_ROWS = 1_048_575
_CONTROL_CHARACTERS = r"[\x00-\x08\x0b\x0c\x0e-\x1f]"  # which a workbook cannot hold


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write CSV, TSV, Excel, Stata or Parquet."""
    write_file(path, table_bytes(table, checked_suffix(path)))


def written_headers(path: Path) -> list[str]:
    """The headers of a table that `write_table` wrote, even one with no rows. Other files may give none."""
    readers = {
        ".csv": lambda: pd.read_csv(path, nrows=0),
        ".tsv": lambda: pd.read_table(path, nrows=0),
        ".xlsx": lambda: pd.read_excel(path, nrows=0, engine="openpyxl"),
        ".dta": lambda: pd.read_stata(path),
        ".parquet": lambda: pd.read_parquet(path),
    }
    try:
        return list(map(str, readers[checked_suffix(path)]()))
    except Exception:  # each library has errors of its own
        return []


def table_bytes(table: pd.DataFrame, suffix: str) -> bytes:
    if suffix in (".csv", ".tsv"):
        return csv_text(table, "," if suffix == ".csv" else "\t").encode()
    file = io.BytesIO()
    if suffix == ".parquet":
        table.to_parquet(file, index=False)
    elif suffix == ".dta":
        texts = {name: table[name].fillna("").astype(str) for name in table if table[name].dtype.kind == "O"}
        dates = {name: "td" for name in table if table[name].dtype.kind == "M"}
        with warnings.catch_warnings(action="ignore", category=pd.errors.InvalidColumnName):
            table.assign(**texts).to_stata(file, write_index=False, convert_dates=dates, version=118)
    else:
        _write_workbook(table, file)
    return file.getvalue()


def _write_workbook(table: pd.DataFrame, file: io.BytesIO) -> None:
    """Row by row, which takes half the time of `DataFrame.to_excel`."""
    from openpyxl import Workbook

    if len(table) > _SHEET_ROWS:
        raise InputError(f"The table has {len(table):,} rows, but a sheet holds {_SHEET_ROWS:,}. Write CSV.")
    printable = table.replace(_CONTROL_CHARACTERS, " ", regex=True)
    safe = without_formulas(printable.rename(columns=lambda name: re.sub(_CONTROL_CHARACTERS, " ", name)))
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.append(list(safe))
    for row in safe.replace({np.inf: "inf", -np.inf: "-inf"}).to_numpy(object, na_value=None).tolist():
        sheet.append(row)
    book.save(file)
