"""Stata, SAS and SPSS files, with their own missing values, dates and value labels."""

import io
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.tables.cells import code_key
from nhmodel.tables.source import MAX_CELLS, Upload, check_shape
from nhmodel.tables.table import UserTable
from nhmodel.tables.typed_files import from_frame, widened

READERS = {
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
    ".zsav": "read_sav",
}

_DATES = (
    r"%-?t?d.*|((DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY)[BCDNPS]?|MONYY|WORDDAT[EX]|NLDATE|DATE|[EB]8601DA)\d*\.?"
)
_MOMENTS = r"%-?t[cC].*|(DATETIME|NLDATM|[EB]8601DT)[\d.]*"
_UNKNOWN_LABEL = re.compile(
    r"((size|value|date|status) )?(unk(nown)?|missing|okänd|onbekend|no (data|information)"
    r"|not (known|recorded|stated|available|assessed|measured))( (size|value|date|data|status))?"
)
_NOTHING_LABEL = re.compile(
    r"none|never.*|not applicable|alive|censored|no (event|metastas|relapse|recurr|death|therapy|treat).*"
)


def read_statistical(file: Upload, suffix: str, encoding: str | None, max_rows: int) -> UserTable:
    """Such a file states its own encoding. What it marks or labels as missing becomes the word unknown."""
    import pyreadstat

    def read(**options: Any) -> Any:
        return getattr(pyreadstat, READERS[suffix])(io.BytesIO(file.data), encoding=encoding, **options)

    _, about = read(metadataonly=True)
    check_shape(file.name, about.number_rows or 0, about.number_columns, max_rows)
    formats = {name: form or "" for name, form in about.original_variable_types.items()}
    options = {
        "row_limit": min(max_rows, MAX_CELLS // max(about.number_columns, 1)) + 1,
        "extra_date_formats": [form for form in formats.values() if re.fullmatch(_DATES, form)],
        "extra_datetime_formats": [form for form in formats.values() if re.fullmatch(_MOMENTS, form)],
    }
    coded, about = read(**options, **({} if suffix == ".xpt" else {"user_missing": True}))
    frame = read(**options)[0] if about.missing_user_values or about.missing_ranges else coded
    value_labels = {}
    for name in frame:
        column, labels = frame[name], about.variable_value_labels.get(name, {})
        if about.readstat_variable_types[name] == "float" and column.dtype.kind == "f":
            column = widened(column.astype(np.float32))
        if period := re.match("%-?t([wmqh])", formats[name]):
            column = _stata_periods(column, period[1])
        unknown = _labelled(coded[name], labels, _UNKNOWN_LABEL)
        if frame is not coded:
            unknown |= (
                frame[name].isna() & coded[name].notna() & ~_labelled(coded[name], labels, _NOTHING_LABEL)
            )
        frame[name] = column.astype(object).mask(unknown, "unknown") if unknown.any() else column
        value_labels[name] = {code_key(code): str(label) for code, label in labels.items()}
    described = {name: label for name, label in about.column_names_to_labels.items() if label}
    return replace(from_frame(file.name, frame, max_rows), value_labels=value_labels, column_labels=described)


def _labelled(column: pd.Series, labels: Mapping[Any, Any], words: re.Pattern[str]) -> pd.Series:
    return column.isin([code for code, label in labels.items() if words.fullmatch(code_key(label))])


def _stata_periods(column: pd.Series, period: str) -> pd.Series:
    """Weeks since 1960 as their middle day; months, quarters and half-years as 2008m1, 2008q1 and 2008h1."""
    years, within = divmod(column.dropna().astype(int), {"w": 52, "m": 12, "q": 4, "h": 2}[period])
    years = (years + 1960).astype(str)
    if period == "w":
        dates = pd.to_datetime(years, format="%Y") + pd.to_timedelta(7 * within + 3, "D")
    else:
        dates = years + period + (within + 1).astype(str)
    return dates.reindex(column.index)
