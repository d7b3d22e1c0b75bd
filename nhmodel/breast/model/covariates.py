"""Covariates: cohort columns that shift one parameter each, on its fitting scale."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nhmodel.breast.model.expressions import expression
from nhmodel.errors import InputError
from nhmodel.stats.parameters import Parameter

Target = Literal["seeding", "growth", "sensitivity", "therapy", "dormancy"]

SHIFTED: dict[Target, str] = {
    "seeding": "seeding_scale",
    "growth": "gamma_rate",
    "sensitivity": "sensitivity_intercept",
    "therapy": "therapy_slowing",
    "dormancy": "dormant_ratio",
}


@dataclass(frozen=True)
class Input:
    """A column that a model needs: a number, or categories if it has `levels` (the reference first).

    `observed_range` and `mean` describe the cohort that the model was fitted to. One with a `default` may
    be left out.
    """

    column: str
    label: str
    levels: tuple[str, ...] = ()
    observed_range: tuple[float, float] = (0.0, 1.0)
    mean: float = 0.0
    whole: bool = False
    default: float | None = None

    @property
    def typical(self) -> float | str:
        if self.levels:
            return self.levels[0]
        if self.default is not None:
            return round(self.default) if self.whole else self.default
        return round(self.mean) if self.whole else float(f"{self.mean:.3g}")

    def checked(self, columns: Mapping[str, Any]) -> np.ndarray:
        """This input's values, as text or as floats, from a table or a mapping of columns."""
        if self.column not in columns:
            if self.default is not None:
                return np.array([self.default], dtype=float)
            raise InputError(f"The model needs '{self.column}' ({self.label}), which was not given.")
        given = np.atleast_1d(np.asarray(columns[self.column]))
        if self.levels:
            values, rule = as_levels(given), f"one of {', '.join(self.levels)}"
            bad = ~np.any([values == level for level in self.levels], axis=0)
        else:
            try:
                values, rule = given.astype(float), "a number"
            except (TypeError, ValueError):
                text = next(value for value in given if not _is_number(value))
                raise InputError(
                    f"'{self.column}' ({self.label}) is '{text}', but must be a number."
                ) from None
            bad = ~np.isfinite(values)
            if self.whole and self.observed_range == (0, 1) and self.column != "nodes":
                bad, rule = (values != 0) & (values != 1), "1 (yes) or 0 (no)"
            elif self.whole and self.column == "grade":
                low, high = min(self.observed_range[0], 1), max(self.observed_range[1], 3)
                bad, rule = ~((low <= values) & (values <= high)), f"between {low:g} and {high:g}"
        if bad.any():
            raise InputError(f"'{self.column}' is {given[bad][0]}, but must be {rule}.")
        return values


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True


def as_levels(values: Any) -> np.ndarray:
    """Categories as text. A whole number reads the same whether it was stored as 2 or as 2.0."""
    given = np.asarray(values)
    if given.dtype.kind == "f":
        distinct, positions = np.unique(given, return_inverse=True)
        return np.array([f"{value:.10g}" for value in distinct])[positions]
    return np.frompyfunc(str, 1, 1)(given)  # as objects: text of a fixed width is as wide as the longest


@dataclass(frozen=True)
class Factor:
    """Arithmetic on columns; or 1 where a column is `level`; or a piecewise polynomial of that arithmetic.

    `pieces` holds the coefficients, constant first, below the first of the `knots` and after each. They are
    for the distance from the knot before, or else from the first.
    """

    name: str
    expression: str
    level: str | None = None
    knots: tuple[float, ...] = ()
    pieces: tuple[tuple[float, ...], ...] = ()

    def __post_init__(self) -> None:
        expression(self.expression)
        if not (self.knots or self.pieces):
            return
        lengths = set(map(len, self.pieces))
        sound = len(self.pieces) == len(self.knots) + 1 > 1 and len(lengths) == 1 and 0 not in lengths
        if not (
            sound and np.isfinite(np.append(self.pieces, self.knots)).all() and all(np.diff(self.knots) > 0)
        ):
            raise InputError(
                f"{self.name} needs rising knots, and one more piece than knots, all of one degree."
            )

    @property
    def columns(self) -> tuple[str, ...]:
        return expression(self.expression).columns

    def at(self, given: Mapping[str, np.ndarray]) -> np.ndarray:
        if self.level is not None:
            return (given[self.columns[0]] == self.level).astype(float)
        x = expression(self.expression)(given)
        if not self.knots:
            return x
        piece = np.searchsorted(self.knots, x, "right")
        beyond = x - np.array(self.knots)[np.maximum(piece - 1, 0)]
        return np.vecdot(np.array(self.pieces)[piece], beyond[:, None] ** np.arange(len(self.pieces[0])))


@dataclass(frozen=True)
class Covariate:
    """One term γ·z. z is the column less `centre`, after ln(1 + ·) if `log1p`; or 1 where it is `level`.

    A value above `cap` counts as `cap`, as it did in the cohort. Any other term of a formula has
    `factors`, and z is their product less `centre`. `written` is the formula's term that it belongs to.
    """

    column: str
    target: Target
    log1p: bool = False
    level: str | None = None
    centre: float = 0.0
    cap: float | None = None
    factors: tuple[Factor, ...] = ()
    written: str = ""

    @property
    def needs(self) -> list[tuple[str, str | None]]:
        """Each column that it reads, with its level if that is of categories."""
        of_factors = [(column, factor.level) for factor in self.factors for column in factor.columns]
        return of_factors or [(self.column, self.level)]

    @property
    def group(self) -> str:
        """Its formula's term, which other levels or the rest of a spline share."""
        return self.written or (self.term if self.level is None else f"categories({self.column})")

    @property
    def in_basis(self) -> bool:
        """Whether it is one of a spline's or a polynomial's several parts, which mean nothing alone."""
        return any(factor.knots and factor.name.endswith("]") for factor in self.factors)

    @property
    def term(self) -> str:
        if self.factors:
            return ":".join(factor.name for factor in self.factors)
        if self.level is not None:
            return f"{self.column}={self.level}"
        return f"log1p({self.column})" if self.log1p else self.column

    @property
    def name(self) -> str:
        """The coefficient's name, such as `seeding:log1p(nodes)`."""
        return f"{self.target}:{self.term}"

    @property
    def parameter(self) -> Parameter:
        meaning = f"Change in {SHIFTED[self.target]}, on its fitting scale, per unit of {self.term}."
        label = f"{self.target.capitalize()}: {self.term}"
        return Parameter(self.name, label, "γ", bounds=(-1000, 1000), meaning=meaning)

    def z(self, given: Mapping[str, np.ndarray]) -> np.ndarray:
        if self.factors:
            return np.asarray(math.prod(factor.at(given) for factor in self.factors)) - self.centre
        values = given[self.column]
        if self.level is not None:
            return (values == self.level).astype(float)
        if self.log1p and (values < 0).any():
            raise InputError(f"'{self.column}' is {values.min():g}, but must not be negative.")
        values = values if self.cap is None else np.minimum(values, self.cap)
        return (np.log1p(values) if self.log1p else values) - self.centre
