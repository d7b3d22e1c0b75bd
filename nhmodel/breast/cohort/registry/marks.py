"""The columns that describe a whole cohort, as exports write them."""

from typing import Any

import numpy as np

from nhmodel.breast.cohort.words import rounding_of
from nhmodel.tables.table import UserTable

_FLAGS = ("synthetic", "excludes_metastasis_at_diagnosis")
_TEXTS = {"endpoint": lambda text: text[:1].isalpha(), "followup_rounding": rounding_of}
MARKS = (*_FLAGS, *_TEXTS)


def marks_of(table: UserTable, rows: np.ndarray | slice = slice(None)) -> dict[str, Any]:
    """A flag holds if any row says yes, and a text if it is the same in all of `rows`."""
    marks: dict[str, Any] = {}
    for name in MARKS:
        if (header := table.find(name)) is None:
            continue
        if name in _TEXTS:
            texts = table.text(header, rows).unique()
            marks |= {name: texts[0]} if len(texts) == 1 and _TEXTS[name](texts[0]) else {}
        elif not np.isnan(answers := table.codes(header).values).all():
            marks[name] = bool((answers == 1).any())
    return marks
