"""How a cohort table and a mapping write the rounding of follow-up, and a patient's drugs."""

import math
import re

import numpy as np

from nhmodel.breast.model.treatment import DRUGS

ENDPOINTS = ("distant metastasis", "any recurrence", "recurrence or death")  # each includes those before it
DAYS_PER_YEAR = 365.25
UNNAMED = "unnamed"  # in place of a drug

ROUNDING_STEPS = {  # in years, the coarsest first
    "years": 1.0,
    "half-years": 0.5,
    "quarters": 0.25,
    "tenths of a year": 0.1,
    "months": 1 / 12,
    "30-day months": 30 / DAYS_PER_YEAR,
    "weeks": 7 / DAYS_PER_YEAR,
    "hundredths of a year": 0.01,
}
EXACT = "exact"
ROUNDINGS = {EXACT: (0.0, 0.0)} | {  # how much earlier, and how much later, the true time may be
    f"{name} {way}": (step * share, step * (1 - share))
    for name, step in ROUNDING_STEPS.items()
    for way, share in (("down", 0), ("nearest", 0.5), ("up", 1))
}


def rounding_of(text: str) -> tuple[float, float] | None:
    """One of the `ROUNDINGS` by its name, or two numbers of years. None for any other text."""
    numbers = re.fullmatch(r"([01](?:\.\d+)?) ([01](?:\.\d+)?)", text)
    return (float(numbers[1]), float(numbers[2])) if numbers else ROUNDINGS.get(text)


def rounding_text(rounding: tuple[float, float]) -> str:
    """What `rounding_of` reads back.

    >>> rounding_text((0, 1 / 12)), rounding_text((0.25, 0.5))
    ('months down', '0.25 0.5')
    """
    named = (name for name, own in ROUNDINGS.items() if all(map(math.isclose, own, rounding)))
    return next(named, " ".join(f"{years:.12f}".rstrip("0").rstrip(".") for years in rounding))


def drug_words(drug: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Each patient's drugs as text: one for each episode, or nothing if none is named."""
    rows, index = np.unique(np.where(np.isnan(start), -2, drug), axis=0, return_inverse=True)
    names = (*DRUGS, UNNAMED)
    words = ["; ".join(names[at] for at in row if at != -2) if row.max() >= 0 else "" for row in rows]
    return np.array(words, dtype=object)[index.ravel()]
