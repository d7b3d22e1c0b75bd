"""What a column's cells turned out to be, and the words that stand for nothing."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import numpy as np

from nhmodel.errors import InputError

EMPTY_WORDS = frozenset({"", "na", "n/a", "n.a", "#n/a", "<na>", "nan", "nat", "null", ".", "blank(s)"})
UNKNOWN_WORDS = frozenset(
    {"unknown", "unk", "missing", "not known", "?"}
    | {"okänd", "ukendt", "ukjent", "onbekend", "unbekannt", "inconnu", "inconnue", "desconocido"}
    | {f".{letter}" for letter in ascii_lowercase}  # Stata's and SAS's special missing values
)
NOTHING_WORDS = EMPTY_WORDS | {"-", "–", "—", "none"}  # where a number or a date is due
YES_NO = {  # with a spreadsheet's TRUE and FALSE in several languages
    word: value
    for value, words in (
        (1.0, "1 yes y true t ja j oui si sí sì sant waar wahr vrai"),
        (0.0, "0 no n false f nej nei nee nein non falskt onwaar falsch faux"),
    )
    for word in words.split()
}

READ, EMPTY, UNKNOWN, UNREADABLE = range(4)  # the states of a cell


class Ambiguity(InputError):
    """A table that can be read two ways. `choices` are the values of `setting` that settle it, by label."""

    def __init__(self, message: str, setting: str = "", choices: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.setting, self.choices = setting, dict(choices or {})


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as floats, which are NaN wherever the `state` is not READ.

    An EMPTY cell says nothing, and an UNKNOWN one holds a missing-value code. A date is in days since
    1970, and one that lacks its day or month stands in the middle of its period, within `spread` days.
    """

    values: np.ndarray
    state: np.ndarray
    spread: np.ndarray | None = None

    def __getitem__(self, rows: Any) -> "Cells":
        return Cells(self.values[rows], self.state[rows], None if self.spread is None else self.spread[rows])

    @property
    def missing(self) -> np.ndarray:
        return (self.state == EMPTY) | (self.state == UNKNOWN)

    @property
    def unknown(self) -> np.ndarray:
        return self.state == UNKNOWN

    @property
    def unreadable(self) -> np.ndarray:
        return self.state == UNREADABLE


def code_key(cell: Any) -> str:
    """A code without its letter case, stray spaces, padding or full stop.

    >>> [code_key(cell) for cell in (" Screen. ", "001", 1.0, "1,0", "−")]
    ['screen', '1', '1', '1', '-']
    """
    text = " ".join(unicodedata.normalize("NFKC", str(cell)).replace("\0", "").casefold().split())
    text = text.replace("−", "-")
    if whole := re.fullmatch(r"(-?)0*(\d+)(?:[.,]0{1,2}|\.0{4,})?", text):
        return whole[1] + whole[2]
    return text.removesuffix(".") or text


def header_key(header: Any) -> str:
    """A header's words, without case, accents or punctuation.

    >>> header_key(" Diameter (mm)"), header_key("a_diag_screening_Värde")
    ('diameter mm', 'a diag screening varde')
    """
    letters = unicodedata.normalize("NFKD", str(header)).casefold()
    return " ".join(re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c))))


def blank_state(key: str, unknown: Iterable[str], empty: Iterable[str] = NOTHING_WORDS) -> int:
    """The state of a cell with this `code_key`, if it holds no value."""
    return UNKNOWN if key in unknown or key in UNKNOWN_WORDS else EMPTY if key in empty else UNREADABLE


def quoted(cell: Any) -> str:
    """A cell or a header, short and printable enough for a message."""
    text = "".join(character if character.isprintable() else " " for character in str(cell)[:51])
    return f"'{text if len(text) <= 50 else text[:47] + '…'}'"


def listed(cells: Sequence[Any], most: int = 15) -> str:
    return ", ".join(map(quoted, cells[:most])) + " and more" * (len(cells) > most)
