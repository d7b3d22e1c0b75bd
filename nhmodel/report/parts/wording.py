"""Numbers as every report words them."""

import math
from typing import Any

from nhmodel.breast.model.model import Model
from nhmodel.plurals import counted as counted

DISCLAIMER = "For research and teaching. It recommends no treatment."


def model_label(model: Model) -> str:
    return f"Model: {model.label}"


def year_label(year: float, model: Model) -> str:
    return f"Year {year:g} (extrapolated)" if year > model.followup_years else f"Year {year:g}"


def fixed(value: float, decimals: int = 1) -> str:
    """A number with a true minus sign, never a negative zero, and a dash for NaN."""
    return "–" if math.isnan(value) else f"{value:z,.{decimals}f}".replace("-", "−")


def printed_sum(*terms: float, decimals: int = 1) -> float:
    """The sum of the terms as `fixed` prints them. A total or a difference shown beside them then adds up.

    >>> fixed(1.74), fixed(1.46), fixed(1.74 - 1.46), fixed(printed_sum(1.74, -1.46))
    ('1.7', '1.5', '0.3', '0.2')
    """
    return round(sum(round(float(term), decimals) for term in terms), decimals)


def percent(share: float, decimals: int = 1) -> str:
    return "–" if math.isnan(share) else f"{fixed(100 * share, decimals)}%"


def chance(share: float, decimals: int = 0) -> str:
    """A predicted chance, which rounding never makes certain or impossible.

    >>> chance(0.63), chance(0.998), chance(0.0002, 1)
    ('63%', 'over 99%', 'under 0.1%')
    """
    step = 0.01 / 10**decimals
    if share < step / 2:
        return f"under {percent(step, decimals)}"
    return f"over {percent(1 - step, decimals)}" if share >= 1 - step / 2 else percent(share, decimals)


def with_interval(
    estimate: float, lower: float, upper: float, unit: str = "", decimals: int = 1, scale: float = 1
) -> str:
    """An estimate with its limits, if it has any.

    >>> with_interval(0.928, 0.918, 0.937, "%", scale=100), with_interval(0.4, -0.2, 1, " points")
    ('92.8% (91.8–93.7)', '0.4 points (−0.2 to 1.0)')
    """
    middle = fixed(scale * estimate, decimals)
    if math.isnan(lower):
        return middle + unit
    low, high = fixed(scale * lower, decimals), fixed(scale * upper, decimals)
    return f"{middle}{unit} ({low}{' to ' if low.startswith('−') else '–'}{high})"


def with_intervals(intervals: Any, unit: str = "", decimals: int = 1, scale: float = 1) -> list[str]:
    """The same for arrays of estimates, lower limits and upper limits."""
    rows = zip(*(part.tolist() for part in intervals), strict=True)
    return [with_interval(estimate, lower, upper, unit, decimals, scale) for estimate, lower, upper in rows]


def shortened(text: str, most: int) -> str:
    """A model file's text may be of any length. Its end is kept, since a label's status stands there."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 + 1 :]}"


def cell(value: Any) -> str:
    """A table's cell: text as it is, a count in full, and any other number to four figures."""
    if type(value) is str:
        return value
    if value is None or value != value:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return fixed(value, 1) if 1000 <= abs(value) < 1e9 else f"{value:z.4g}".replace("-", "−")
    return str(value)
