"""The units that a mapping can give a column, and the words by which a file names them."""

from nhmodel.breast.cohort.words import DAYS_PER_YEAR

MM_PER_UNIT = {"mm": 1.0, "cm": 10.0}
T_CATEGORY = "T category"  # a unit of size, in which 2 is T2
UNITS_PER_YEAR = {
    "years": 1.0,
    "months": 12.0,
    "30-day months": DAYS_PER_YEAR / 30,
    "weeks": DAYS_PER_YEAR / 7,
    "days": DAYS_PER_YEAR,
    "years before": -1.0,
    "months before": -12.0,
    "days before": -DAYS_PER_YEAR,
}
DAY_ZERO = {"spreadsheet date": -25569, "SAS or Stata date": -3653}  # in days since 1970
MONTH_UNITS = ("Stata month", "YYYYMM")
DATE_UNITS = ("date", *DAY_ZERO, *MONTH_UNITS)
DURATION_UNITS = ("years", "months", "30-day months", "weeks", "days")
UNIT_WORDS = {  # as written in a header, or after a number
    "mm": ("mm", "millimetres", "millimeters"),
    "cm": ("cm", "centimetres", "centimeters"),
    "years": ("years", "year", "yrs", "yr", "y", "jaren", "jahre", "jahren", "annees", "anos", "anni"),
    "months": (
        *("months", "month", "mos", "mo", "mths", "maanden", "manader", "maneder"),
        *("monate", "monaten", "mois", "meses", "mesi"),
    ),
    "weeks": ("weeks", "week", "wks"),
    "days": (
        *("days", "day", "d", "dagen", "dagar", "dage", "dager"),
        *("tage", "tagen", "jours", "dias", "giorni"),
    ),
}

NODE_STATUS = {f"{code} is negative": code for code in range(3)}  # units of nodes that are no count


def unit_words(unit: str | None) -> tuple[str, ...]:
    """The words that may follow a number in this unit."""
    return next((words for name, words in UNIT_WORDS.items() if name in (unit or "").split()), ())
