"""Each patient's tumour size: exact, or a class such as 20-50, ≤ 2 cm or T1c, or one between two columns."""

import re

import numpy as np

from nhmodel.breast.cohort.registry.columns import MappedTable
from nhmodel.breast.cohort.registry.fields import CLASS_LIMITS
from nhmodel.breast.cohort.registry.units import MM_PER_UNIT, T_CATEGORY
from nhmodel.breast.cohort.size_classes import typical_mm
from nhmodel.breast.model.patient import DIAMETER_RANGE_MM
from nhmodel.tables.cells import code_key
from nhmodel.tables.table import UserTable

_T_LIMITS_MM = {  # of the TNM classification
    "1": (0, 20),
    "1mi": (0, 1),
    "1mic": (0, 1),
    "1a": (1, 5),
    "1b": (5, 10),
    "1c": (10, 20),
    "2": (20, 50),
    "3": (50, np.inf),
}
_T = r"(1(?:mic?|[abc])?|[23]|4[a-d]?|0|is|x)(?:\(m\))?"
_LOW, _HIGH = (rf"(?P<{end}>\d+(?:[.,]\d+)?)(?P<{end}_unit>mm|cm)?" for end in ("low", "high"))
_ABOVE = "(?:>=?|=>|≥|over|above|(?:more|greater|larger)than)"
_BELOW = "(?:<=?|=<|≤|under|below|upto|(?:less|smaller)than)"
_FORMS = [  # without spaces
    re.compile(form)
    for form in (
        rf"{_BELOW}{_HIGH}",
        rf"{_HIGH}or(?:less|smaller)",
        rf"{_ABOVE}{_LOW}",
        rf"{_LOW}(?:\+|or(?:more|larger))(?P<high_unit>mm|cm)?",
        rf"{_ABOVE}?{_LOW}(?:[-–—]|to|till?|tot|bis|à|a){_BELOW}?{_HIGH}",
        rf"{_ABOVE}{_LOW}(?:and|but|&|,)?{_BELOW}{_HIGH}",
        r"[(\[](?:(?P<low>\d+(?:\.\d+)?)|-inf),(?:(?P<high>\d+(?:\.\d+)?)|inf)[)\]]",  # as R and pandas cut
    )
]
_UNREADABLE, _NO_SIZE = (np.nan, np.nan, np.nan), (np.nan, np.nan, 1.0)


def size_limits(patients: MappedTable) -> tuple[np.ndarray, np.ndarray]:
    """The least and most that each size may be, in mm. An exact size is both, and outranks two limits."""
    name, (least, most) = "diameter_mm", DIAMETER_RANGE_MM
    cells, unit = patients.cells(name), str(patients.columns[name].unit) if name in patients else "mm"
    low = high = _in_mm(cells.values, unit)
    no_size = np.zeros(len(low), bool)
    written = ~cells.missing if unit == T_CATEGORY else cells.unreadable & (patients.rules.classes == "read")
    if written.any():
        lows, highs, scale = written_classes(patients.table, patients.columns[name].column, unit)
        no_size = written & np.isnan(lows) & (scale == 1)
        scale = np.nan_to_num(scale, nan=MM_PER_UNIT.get(unit, np.nan))
        low, high = (np.where(written, (end * scale).round(10), low) for end in (lows, highs))
    unsized = cells.missing | no_size
    if CLASS_LIMITS[1] in patients:
        lows, highs = _stated_limits(patients, unsized)
        stated = unsized & ((lows > 0) | np.isfinite(highs))
        low, high, unsized = np.where(stated, lows, low), np.where(stated, highs, high), unsized & ~stated
        name = name if name in patients else CLASS_LIMITS[1]
    patients.exclude(unsized & no_size, "a T category that says nothing of size", name)
    patients.exclude(unsized, "size missing", name)
    patients.exclude(np.isnan(low), "size unreadable", name)
    patients.exclude(low > high, "a size class that ends below its start", name)
    outside = (high < least) | (low > most) | (low < 0)
    patients.exclude(outside, f"size outside {least:g} to {most:g} mm", name)
    return low.clip(least, most), high.clip(least, most)


def diameters(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """A cohort's `diameter_mm` and, if it has classes, its columns of their limits."""
    if not (classed := low < high).any():
        return low, {}
    limits = (np.where(classed, end, np.nan) for end in (low, high))
    return typical_mm(low, high), dict(zip(CLASS_LIMITS, limits, strict=True))


def written_classes(table: UserTable, header: str, unit: str | None) -> np.ndarray:
    """Three rows: each cell's lower and upper limit as written, and the mm in its unit if it names one."""
    index, texts = table.distinct(header)
    wanted = np.zeros(len(texts), bool)
    wanted[index[table.numbers(header).unreadable | (unit == T_CATEGORY)]] = True
    classes = np.full((len(texts), 3), np.nan)
    for position, text in zip(np.flatnonzero(wanted), texts.filter(wanted).to_pylist(), strict=True):
        classes[position] = _class_of(code_key(text[:60]), unit)
    return classes[index].T


def with_class_labels(table: UserTable, header: str, unit: str | None) -> UserTable:
    """The table with a Stata or SPSS file's labels in place of its size codes, if they are all classes."""
    labels = table.labels_of(header)
    readable = all(_class_of(code_key(label[:60]), None) is not _UNREADABLE for label in labels.values())
    return table.recoded(header, labels) if labels and readable and unit != T_CATEGORY else table


def _class_of(key: str, unit: str | None) -> tuple[float, float, float]:
    key = key.replace(" ", "")
    if category := re.fullmatch(f"[pc]?t{_T}" if unit != T_CATEGORY else f"[pc]?t?{_T}", key):
        return (*_T_LIMITS_MM[category[1]], 1.0) if category[1] in _T_LIMITS_MM else _NO_SIZE
    if exact := re.fullmatch(r"(\d+(?:[.,]\d{1,2})?)(mm|cm)", key):  # in another unit than its column
        return (size := float(exact[1].replace(",", "."))), size, MM_PER_UNIT[exact[2]]
    parts = next((found.groupdict() for form in _FORMS if (found := form.fullmatch(key))), {})
    if not (parts.get("low") or parts.get("high")):
        return _UNREADABLE
    low = float((parts.get("low") or "0").replace(",", "."))
    high = float((parts.get("high") or "inf").replace(",", "."))
    scale = MM_PER_UNIT.get(parts.get("high_unit") or parts.get("low_unit") or "", np.nan)
    return low * MM_PER_UNIT[own] / scale if (own := parts.get("low_unit")) else low, high, scale


def _stated_limits(patients: MappedTable, needed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From two columns, in the unit of the upper one. An empty limit leaves that end open."""
    limits = []
    for name, open_end in zip(CLASS_LIMITS, (0, np.inf), strict=True):
        cells, column = patients.cells(name), patients.columns[name].column
        endless = patients.table.text(column).str.fullmatch(r"(?i)[+-]?inf(inity)?").to_numpy(bool)
        patients.exclude(needed & cells.unreadable & ~endless, "size unreadable", name)
        values = _in_mm(cells.values, str(patients.columns[CLASS_LIMITS[1]].unit))
        limits.append(np.where(np.isnan(values), open_end, values))
    return limits[0], limits[1]


def _in_mm(values: np.ndarray, unit: str) -> np.ndarray:
    return (values * MM_PER_UNIT[unit]).round(10) if unit == "cm" else values  # 2.3 cm is exactly 23 mm
