"""Tables whose cells have types: workbooks, Parquet files and DataFrames."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nhmodel.errors import InputError
from nhmodel.tables.export import with_signs_restored
from nhmodel.tables.header import ROWS_SEARCHED, finished, header_position
from nhmodel.tables.source import MAX_CELLS, MAX_FILE_BYTES, Upload, check_bytes, check_shape
from nhmodel.tables.table import LONGEST_NUMBER, TEXT, UserTable

_XLS_TEXT_CELL, _LONGEST_XLS_TEXT = b"\xfd\x00\x0a\x00", 65_535  # the head of a LABELSST record


def read_workbook(file: Upload, max_rows: int) -> list[UserTable]:
    """Each visible sheet that holds a table. With several, a table's name ends in its sheet's."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    errors = _check_unpacked(file) if file.data.startswith(b"PK") else {}
    if file.data.count(_XLS_TEXT_CELL) * _LONGEST_XLS_TEXT > MAX_FILE_BYTES and file.data[:2] != b"PK":
        _check_xls_texts(file)
    book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
    sheets = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    tables, refusals = [], []
    for sheet in sheets:
        name = file.name if len(sheets) == 1 else f"{file.name} [{sheet}]"
        cells = book.get_sheet_by_name(sheet, load_merged_cells=False)
        check_shape(name, cells.height - 1, cells.width, max_rows)
        rows = cells.to_python(skip_empty_area=False)
        _restore_errors(rows, errors.get(sheet, ()))
        try:
            below = header_position(name, rows[:ROWS_SEARCHED]) + 1
            frame = pd.DataFrame(rows[below:], columns=rows[below - 1], dtype=object)
            tables.append(with_signs_restored(from_frame(name, frame, max_rows, first_row=below + 1)))
        except InputError as refusal:
            refusals.append(refusal)
    if not tables:
        raise refusals[0] if refusals else InputError(f"The workbook {file.name} has no visible sheet.")
    return [table for table in tables if len(table.headers) > 1] or tables


def read_parquet(file: Upload, max_rows: int) -> UserTable:
    from pyarrow import parquet

    reader = parquet.ParquetFile(pa.BufferReader(file.data))
    check_shape(file.name, reader.metadata.num_rows, reader.metadata.num_columns, max_rows)
    groups = map(reader.metadata.row_group, range(reader.num_row_groups))
    check_bytes(file.name, sum(group.total_byte_size for group in groups), unpacked=True)
    batches, size = [], 0
    for batch in reader.iter_batches(4096, use_threads=False):  # repeated texts are stored only once
        batches.append(batch)
        size += batch.nbytes - 8 * len(batch) * batch.num_columns
        check_bytes(file.name, size, unpacked=True)
    table = pa.Table.from_batches(batches, reader.schema_arrow)
    texts = {pa.string(): TEXT, pa.large_string(): TEXT}
    frame = table.to_pandas(types_mapper=texts.get, date_as_object=False, use_threads=False)
    return from_frame(file.name, frame, max_rows)


def from_frame(name: str, frame: pd.DataFrame, max_rows: int, first_row: int = 1) -> UserTable:
    check_shape(name, len(frame), frame.shape[1], max_rows)
    frame = frame.reset_index(drop=frame.index.name is None or frame.index.name in frame)
    columns = {position: _plain(frame.iloc[:, position]) for position in range(frame.shape[1])}
    filled = np.zeros(len(frame), dtype=bool)
    for column in columns.values():
        filled |= (column != "" if column.dtype == TEXT else column.notna()).to_numpy(bool)
    kept = pd.DataFrame(columns, index=frame.index, copy=False)
    kept = kept if filled.all() else kept[filled].reset_index(drop=True)
    return finished(UserTable(name, kept, first_row + np.flatnonzero(filled)), frame.columns)


def widened(column: pd.Series) -> pd.Series:
    """Single-precision numbers as they were typed: 99.9, not 99.90000153."""
    distinct, index = np.unique(column.to_numpy(np.float32, na_value=np.nan), return_inverse=True)
    return pd.Series(distinct.astype(str).astype(float)[index], column.index)


def _plain(column: pd.Series) -> pd.Series:
    """A column as numbers, as dates, or as trimmed text. A key too long for a float is text."""
    if column.dtype.kind in "iu" and (column.abs() >= 10**LONGEST_NUMBER).any():
        return column.astype(TEXT).fillna("")
    if column.dtype.kind == "f" and column.dtype.itemsize == 4:
        return widened(column)
    if column.dtype.kind in "iu" and not column.hasnans:
        return column.astype(column.dtype.kind + "8")
    if column.dtype.kind in "iuf":
        return column.astype(float)
    if column.dtype.kind == "m":
        return column / pd.Timedelta(days=1)
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None)
    if column.dtype == TEXT:
        return column.fillna("").str.strip()
    cells = column.to_numpy(object, na_value="")
    kinds = set(map(type, cells))
    if kinds <= {str, date, datetime}:
        index, distinct = pd.factorize(cells)
        return pd.Series(pd.array([_as_text(cell) for cell in distinct], TEXT)[index])
    if kinds <= {str, int, float} and str not in set(map(type, cells[cells != ""])):
        return _plain(pd.to_numeric(pd.Series(cells), dtype_backend="numpy_nullable"))
    return pd.Series(list(map(_as_text, cells)), dtype=TEXT)


def _as_text(cell: Any) -> str:
    """A cell of a mixed column. A number is written so that it cannot be read as thousands."""
    if isinstance(cell, float):
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(float(cell)).removesuffix(".0"))
    if isinstance(cell, date):
        return cell.isoformat()[:10]
    if isinstance(cell, list | tuple | np.ndarray):
        return " ".join(map(_as_text, cell))
    return str(cell).strip()


def _check_unpacked(file: Upload) -> dict[str, list[tuple[int, int]]]:
    """Refuse a workbook that is too large once unpacked, and find each sheet's cells that hold an error.

    calamine lays out every cell up to the furthest one, and reads an error such as #VALUE! as empty.
    """
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        check_bytes(file.name, sum(part.file_size for part in archive.infolist()), unpacked=True)
        if archive.testzip():
            raise zipfile.BadZipFile
        errors, repeated = {}, 0
        shared = [archive.read(part) for part in archive.namelist() if part.lower().endswith("strings.xml")]
        lengths = np.array([len(text) for text in re.split(rb"<(?:\w+:)?si\b", b"".join(shared))[1:]] + [0])
        for sheet, part in _sheet_parts(archive.read, archive.namelist()).items():
            xml = archive.read(part)
            if lengths.max() * xml.count(b"v>") > MAX_FILE_BYTES / 10:  # cells share their texts
                uses = np.array(re.findall(rb"""t=["']s["'][^>]*>\s*<[\w:]+>(\d{1,9})""", xml), "S9")
                repeated += lengths.take(uses.astype(int), mode="clip").sum()
                check_bytes(file.name, repeated, unpacked=True)
            width = max(map(_column_number, set(re.findall(rb' r="([A-Z]{2,3})\d', xml))), default=26)
            last = re.match(rb'<c r="[A-Z]+(\d+)', xml[xml.rfind(b'<c r="', 0, max(xml.rfind(b"</c>"), 0)) :])
            if last and width * int(last[1]) > MAX_CELLS / 3:
                raise InputError(
                    f"The sheet {sheet} of {file.name} reaches row {int(last[1]):,} and column {width:,}, "
                    "which is past the limit of cells. Delete what lies outside the table, or save it as CSV."
                )
            found = re.findall(rb'r="([A-Z]+)(\d+)"[^>]* t="e"', xml) if b't="e"' in xml else []
            errors[sheet] = [(int(row) - 1, _column_number(letters) - 1) for letters, row in found]
    return errors


def _check_xls_texts(file: Upload) -> None:
    """calamine copies a shared text into every cell that has it. xlrd does not, so it can count them."""
    import xlrd

    options = {"logfile": io.StringIO(), "ragged_rows": True, "ignore_workbook_corruption": True}
    size = 0
    for sheet in xlrd.open_workbook(file_contents=file.data, **options):
        rows = map(sheet.row_values, range(sheet.nrows))
        size += sum(len(cell) for row in rows for cell in row if isinstance(cell, str))
    check_bytes(file.name, size, unpacked=True)


def _sheet_parts(read: Callable[[str], bytes], parts: Sequence[str]) -> dict[str, str]:
    from xml.etree.ElementTree import fromstring

    if "xl/workbook.xml" not in parts:
        raise zipfile.BadZipFile
    targets = {
        link.get("Id"): link.get("Target", "") for link in fromstring(read("xl/_rels/workbook.xml.rels"))
    }
    return {
        sheet.attrib["name"]: "xl/" + targets[value].removeprefix("/").removeprefix("xl/")
        for sheet in fromstring(read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _restore_errors(rows: list[list[Any]], errors: Iterable[tuple[int, int]]) -> None:
    for row, column in errors:
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = "#ERROR"
