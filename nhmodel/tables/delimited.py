"""CSV and TSV, with any of four separators. Every cell stays text until its meaning is known."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from nhmodel.errors import InputError
from nhmodel.tables.cells import Ambiguity
from nhmodel.tables.export import with_signs_restored
from nhmodel.tables.header import NOTE, ROWS_SEARCHED, finished, header_position
from nhmodel.tables.source import Upload, check_shape
from nhmodel.tables.table import UserTable

ENCODINGS = {
    "UTF-8": None,
    "Windows, Western (cp1252)": "cp1252",
    "Windows, Central (cp1250)": "cp1250",
    "UTF-16": "utf-16",
}

_SEPARATORS = "\t;,|"  # a tie goes to the first, as commas are common inside cells
_SAMPLE_BYTES = 1_000_000
_BATCH_CELLS = 200_000


def read_delimited(file: Upload, encoding: str, max_rows: int) -> UserTable:
    data = _as_utf8(file, encoding)
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(data, candidate))
    top = _sample(data, separator, ROWS_SEARCHED)
    position = header_position(file.name, top)
    headers = top[position]
    named = max(index for index, header in enumerate(headers) if header.strip()) + 1
    check_shape(file.name, 0, len(headers), max_rows)
    uneven: list[int] = []
    try:
        batches = _regular_batches(data, separator, position + 1, len(headers))
        frame, rows = _gathered(file.name, batches, uneven, max_rows)
    except pa.ArrowInvalid:
        records = islice(_records(file.name, data, separator), position + 1, None)
        frame, rows = _gathered(file.name, _batches(records, named, len(headers), uneven), uneven, max_rows)
    if len(uneven) > len(rows) / 2:
        raise InputError(
            f"Row {uneven[0] + position + 2} of {file.name}, like most, does not have the header's {named} "
            "cells. If a value holds the separator, such as a decimal comma, put it in quotes or export "
            "with semicolons."
        )
    faults = {"more or fewer cells than the header": np.searchsorted(rows, uneven)} if uneven else {}
    table = UserTable(file.name, frame, rows + position + 2, separator, faults)
    return with_signs_restored(finished(table, headers))


def _as_utf8(file: Upload, encoding: str) -> bytes:
    try:
        data = file.data.removeprefix(codecs.BOM_UTF8).decode(encoding).encode()
    except LookupError:
        raise InputError(f"The encoding '{encoding}' is unknown. Try utf-8, cp1252 or utf-16.") from None
    except UnicodeError as error:
        line = file.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Ambiguity(
            f"Line {line} of {file.name} is not {encoding} text. If the file is a table, give its encoding, "
            "such as cp1252 (Windows) or utf-16, or save it as CSV UTF-8.",
            "encoding",
            ENCODINGS,
        ) from None
    if data.count(b"\0", 0, 1000) > min(len(data), 1000) / 4:
        raise Ambiguity(
            f"{file.name} is not {encoding} text. If it is a table, try the encoding utf-16.",
            "encoding",
            ENCODINGS,
        )
    return data


def _sample(data: bytes, separator: str, rows: int) -> list[list[str]]:
    text = io.StringIO(data[:_SAMPLE_BYTES].decode(errors="ignore"), newline="")
    found: list[list[str]] = []
    with suppress(csv.Error):  # an endless cell, which the full reading reports
        found.extend(islice(csv.reader(text, delimiter=separator, skipinitialspace=True), rows))
    return found


def _regularity(data: bytes, separator: str) -> int:
    """How many of the first rows this separator splits into the same number of cells."""
    widths = Counter(len(row) for row in _sample(data, separator, 2 * ROWS_SEARCHED) if len(row) > 1)
    return max(widths.values(), default=0)


def _regular_batches(data: bytes, separator: str, skipped: int, width: int) -> Iterator[list[pa.Array]]:
    """The fast way, for a file in which every line is one full row. Any other raises ArrowInvalid."""
    if b'"' in data and f'{separator} "'.encode() in data:
        raise pa.ArrowInvalid("a space before a quote")
    names, rows = [str(index) for index in range(width)], skipped
    for batch in arrow_csv.open_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(use_threads=False, skip_rows=skipped, column_names=names),
        arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    ):
        rows += len(batch)
        yield batch.columns
    if b'"' in data:
        top = re.match(rb"(?:[^\n]*\n){%d}" % skipped, data)
        lines = data.count(b"\n") + (not data.endswith(b"\n"))
        if rows != lines or not top or any(line.count(b'"') % 2 for line in top[0].split(b"\n")):
            raise pa.ArrowInvalid("a line break within quotes")


def _records(name: str, data: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1
    try:
        for record in reader:
            yield record
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"Line {line} of {name} has an unclosed quote, or a cell far too long. Correct that line."
        ) from None


def _batches(
    records: Iterator[list[str]], named: int, width: int, uneven: list[int]
) -> Iterator[list[pa.Array]]:
    """Rows of one width. One with too few or too many cells is emptied, and its position put in `uneven`."""
    numbered, blank = enumerate(records), [""] * width
    while batch := list(islice(numbered, _BATCH_CELLS // width)):
        rows = []
        for position, record in batch:
            if len(record) == 1 and NOTE.search(record[0]):
                record = record + blank[1:]
            elif len(record) != width:
                if "".join(record[width:] if len(record) >= named else record).strip():
                    uneven.append(position)
                    record = blank
                record = (record + blank)[:width]
            rows.append(record)
        yield [pa.array(column, pa.large_string()) for column in zip(*rows, strict=True)]


def _gathered(
    name: str, batches: Iterable[list[pa.Array]], uneven: list[int], max_rows: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """The trimmed cells of the rows that are not empty, and their positions. Stops at the limit."""
    parts, positions, seen, kept = [], [], 0, 0
    for columns in batches:
        columns = [pc.utf8_trim_whitespace(column) for column in columns]
        filled = np.logical_or.reduce([pc.binary_length(column).to_numpy() > 0 for column in columns])
        filled[[position - seen for position in uneven[-len(filled) :] if position >= seen]] = True
        parts.append(columns if filled.all() else [column.filter(filled) for column in columns])
        positions.append(seen + np.flatnonzero(filled))
        seen, kept = seen + len(filled), kept + len(positions[-1])
        check_shape(name, kept, len(columns), max_rows)
    if not kept:
        raise InputError(f"{name} has no rows under its header.")
    texts = (pd.arrays.ArrowStringArray(pa.chunked_array(chunks)) for chunks in zip(*parts, strict=True))
    return pd.DataFrame(dict(enumerate(texts)), copy=False), np.concatenate(positions)
