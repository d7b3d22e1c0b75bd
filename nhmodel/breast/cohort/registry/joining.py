"""A patient's columns in one row, from several tables such as cBioPortal's, or from REDCap's several rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.registry.linking import comparable_ids
from nhmodel.errors import InputError
from nhmodel.tables.cells import EMPTY_WORDS, quoted
from nhmodel.tables.table import TEXT, UserTable


def joined(tables: Sequence[UserTable], ids: Sequence[str]) -> UserTable:
    """The tables side by side, by their columns `ids`. A patient whom one of them lacks has empty cells.

    Rows keep the first table's numbers, and a header that it already has gets its own table's name.
    """
    whole = tables[0]
    for table, header in zip(tables[1:], ids[1:], strict=True):
        whole = _beside(whole, ids[0], table, header)
    return whole


def folded(table: UserTable) -> UserTable:
    """A REDCap export, with each value that a record has only once moved up to the record's first row."""
    if not table.find("redcap_event_name", "redcap_repeat_instrument"):
        return table
    record, columns = table.distinct(table.headers[0])[0], dict(table.frame.items())
    first = ~pd.Series(record).duplicated()
    for name in table.headers[1:]:
        text = columns[name].dtype == TEXT
        values = (columns[name].replace("", None) if text else columns[name]).groupby(record)
        moved = values.transform("first").where(first)
        once = values.transform("nunique") == 1
        columns[name] = columns[name].mask(once, moved.fillna("") if text else moved)
    return replace(table, frame=pd.DataFrame(columns), _distinct={})


def _beside(left: UserTable, left_id: str, right: UserTable, right_id: str) -> UserTable:
    (own, own_texts), (index, texts) = left.distinct(left_id), right.distinct(right_id)
    keys = [
        pd.DataFrame({"id": ids.take(at).to_pandas(), side: np.arange(len(at))})
        for ids, at, side in zip(
            comparable_ids(own_texts, texts), (own, index), ("left", "right"), strict=True
        )
    ]
    named = [side[~side.id.isin(EMPTY_WORDS)] for side in keys]
    if not named[0].id.isin(named[1].id).any():
        raise InputError(
            f"No id of {right.name}, such as {quoted(texts[0])}, is also in {left.name}, which has "
            f"{quoted(own_texts[0])}. Check that both columns hold the same id."
        )
    if all(side.id.duplicated().any() for side in named) and len(named[1]) > 2 * named[1].id.nunique():
        raise InputError(
            f"{right.name} has many rows for each id, so it is no table of patients. Leave it out."
        )
    pairs = keys[0].merge(named[1], "left", "id")
    pairs = pd.concat([pairs, keys[1][~keys[1].right.isin(pairs.right)]])
    at, beside = (pairs[side].fillna(-1).to_numpy(int) for side in ("left", "right"))
    columns = {name: _taken(column, at) for name, column in left.frame.items()}
    columns[left_id] = _taken(left.text(left_id), at).where(at >= 0, _taken(right.text(right_id), beside))
    for name, column in right.frame.drop(columns=right_id).items():
        columns[f"{name} ({right.name})" if left.find(name) else name] = _taken(column, beside)
    return replace(
        left,
        name=f"{left.name} + {right.name}",
        frame=pd.DataFrame(columns),
        rows=np.where(at >= 0, left.rows[at], right.rows[beside]),
        faults={
            reason: np.flatnonzero(
                np.isin(at, left.faults.get(reason, [])) | np.isin(beside, right.faults.get(reason, []))
            )
            for reason in {**left.faults, **right.faults}
        },
        value_labels={**right.value_labels, **left.value_labels},
        column_labels={**right.column_labels, **left.column_labels},
        _distinct={},
    )


def _taken(column: pd.Series, rows: np.ndarray) -> pd.Series:
    taken = column.reindex(rows).reset_index(drop=True)
    return taken.fillna("") if column.dtype == TEXT else taken
