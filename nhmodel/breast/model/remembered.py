"""Keeping what was worked out for a treatment, so that the next tumour on it finds that ready."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from nhmodel.breast.model.mechanism import Values
from nhmodel.breast.model.treatment import Periods, Treatment

_BYTES = 12_000_000  # for each function


def remembered(function: Callable[..., Any]) -> Callable[..., Any]:
    """Cache a function of arrays by their contents. Its result gives its size as `nbytes`."""
    results: LRUCache = LRUCache(_BYTES, getsizeof=lambda result: result.nbytes)
    return cached(results, lambda *arguments: tuple(map(_contents, arguments)), Lock())(function)


def _contents(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, Values | Periods | Treatment):
        return *vars(value), *map(_contents, vars(value).values())
    return value
