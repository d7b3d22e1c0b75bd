"""A natural history model: its values, their uncertainty, and whom it describes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from nhmodel.breast.model.covariates import SHIFTED, Covariate, Input
from nhmodel.breast.model.elimination import ELIMINATION
from nhmodel.breast.model.mechanism import Mechanism, Values
from nhmodel.breast.model.parameters import MECHANISMS, NEUTRAL, PARAMETERS, mechanisms_of
from nhmodel.breast.model.screening import SENSITIVITY
from nhmodel.breast.model.slowing import SLOWING
from nhmodel.errors import InputError, checked_number
from nhmodel.stats import delta
from nhmodel.stats.parameters import Parameter, Value
from nhmodel.tables.saved import Fields, FileKind, Savable

ModelStatus = Literal["published", "reconstructed", "fitted", "fitted to synthetic data", "assumed"]


@dataclass(frozen=True)
class Covariance:
    """Standard errors and correlations of the named parameters, on their fitting scales."""

    parameters: tuple[str, ...]
    std_errors: tuple[float, ...]
    correlations: tuple[tuple[float, ...], ...]
    source: str

    def __post_init__(self) -> None:
        size = len(set(self.parameters))
        lengths = {len(self.parameters), len(self.std_errors), *map(len, self.correlations)}
        if size == 0 or lengths | {len(self.correlations)} != {size}:
            raise InputError("The covariance needs one standard error, row and column for each parameter.")
        for name, error in zip(self.parameters, self.std_errors, strict=True):
            checked_number(error, f"The standard error of {name}", 0, 1000)
        matrix = np.array(self.correlations)
        valid = (
            np.isfinite(matrix).all() and np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)
        )
        if not valid or np.linalg.eigvalsh(matrix)[0] < -1e-3:
            raise InputError(
                "The correlations must be symmetric and positive definite, with a diagonal of 1."
            )

    @classmethod
    def of(cls, names: Sequence[str], matrix: np.ndarray, source: str) -> "Covariance":
        errors = np.sqrt(matrix.diagonal())
        correlations = (matrix + matrix.T) / 2 / np.maximum(np.outer(errors, errors), 1e-300)
        np.fill_diagonal(correlations, 1)
        return cls(
            tuple(names), tuple(errors.tolist()), tuple(map(tuple, correlations.round(12).tolist())), source
        )

    def among(self, names: Sequence[str]) -> np.ndarray:
        rows = [self.parameters.index(name) for name in names]
        return self.matrix[np.ix_(rows, rows)]

    @property
    def matrix(self) -> np.ndarray:
        return np.array(self.correlations) * np.outer(self.std_errors, self.std_errors)

    def without(self, names: Any) -> "Covariance | None":
        kept = [name for name in self.parameters if name not in names]
        if len(kept) == len(self.parameters):
            return self
        return Covariance.of(kept, self.among(kept), self.source) if kept else None


def _with_borrowed(fields: Fields) -> Fields:
    """Format 1 says only in a value's source that a fit held it."""
    sources = {name: str(value.get("source")) for name, value in fields["parameters"].items()}
    held = {name: re.match(r"Held as in (.+?)\. ", source) for name, source in sources.items()}
    return fields | {"held_from": {name: match[1] for name, match in held.items() if match}}


@dataclass(frozen=True, kw_only=True)
class Model(Savable):
    """A published, reconstructed or fitted model. `load_model` gives one, and so does `fit`."""

    file_kind: ClassVar[FileKind] = FileKind("model", "parameters", 1_000_000, (_with_borrowed,))

    name: str
    status: ModelStatus
    description: str
    population: str
    followup_years: float  # curves beyond this are extrapolation
    entry_years: float = 0.0  # and so are curves before this, when nobody was yet observed
    diameter_range_mm: tuple[float, float] | None = None  # sizes in the population, if known
    age_range: tuple[float, float] | None = None  # ages at diagnosis in the population, if known
    endpoint: str = "distant metastasis"
    cohort_digest: str = ""  # `Cohort.digest` of the patients that it was fitted to, if known
    takes_screening: bool = True
    carryover: bool = False
    er_positive_only: bool = False
    limits: tuple[str, ...] = ()  # of this model, beside those of its mechanisms
    parameters: dict[str, Value]
    held_from: dict[str, str] = field(default_factory=dict)  # where a fit took each value that it held
    removed: tuple[str, ...] = ()  # parameters that an edit set to their neutral values
    inputs: tuple[Input, ...] = ()
    covariates: tuple[Covariate, ...] = ()
    covariance: Covariance | None = None

    def __post_init__(self) -> None:
        checked_number(self.followup_years, "followup_years", 0, 100)
        if missing := [name for name in self.declared if name not in self.parameters]:
            raise InputError(f"The model has no value for {', '.join(missing)}.")
        named = {*self.parameters, *(self.covariance.parameters if self.covariance else ())}
        if unknown := sorted(named - set(self.declared)):
            raise InputError(f"Unknown parameter {', '.join(unknown)}. Use {', '.join(self.declared)}.")
        for name, parameter in self.declared.items():
            parameter.checked(self[name])
        levels = {needed.column: needed.levels or (None,) for needed in self.inputs}
        for covariate in self.covariates:
            if any(level not in levels.get(column, ()) for column, level in covariate.needs):
                raise InputError(f"The covariate {covariate.name} matches none of the model's inputs.")
            if (shifted := SHIFTED[covariate.target]) not in self.parameters:
                raise InputError(f"The covariate {covariate.name} acts on {shifted}, which the model lacks.")
        for mechanism in self.mechanisms:
            if mechanism.check:
                mechanism.check(self)

    def __getitem__(self, name: str) -> float:
        """A parameter's value, which is the neutral one if the model leaves it out."""
        return self.parameters[name].value if name in self.parameters else NEUTRAL[name]

    def __repr__(self) -> str:
        return f"<Model {self.label}>"

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.name, *(self[name] for name in self.declared)))

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached: a copy of a mechanism is not that mechanism."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__ if name in vars(self)}

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        """This model's parameters, in the order of `estimate`."""
        own = {name: PARAMETERS[name] for mechanism in self.mechanisms for name in mechanism.names}
        own = {name: p for name, p in own.items() if name in self.parameters or name not in NEUTRAL}
        return own | {covariate.name: covariate.parameter for covariate in self.covariates}

    @cached_property
    def mechanisms(self) -> list[Mechanism]:
        return mechanisms_of(self.parameters)

    @property
    def story(self) -> dict[str, str]:
        """What its mechanisms assume, by topic."""
        return {topic: text for each in self.mechanisms for topic, text in each.story.items()}

    @property
    def mechanism_limits(self) -> dict[str, str]:
        """What its mechanisms cannot be trusted on, by topic."""
        return {topic: text for each in self.mechanisms for topic, text in each.limits.items()}

    @cached_property
    def estimate(self) -> np.ndarray:
        """Every value on its fitting scale."""
        return np.array([p.to_fitting_scale(float(self[name])) for name, p in self.declared.items()])

    @cached_property
    def stack(self) -> np.ndarray:
        """The estimate and small steps from it, from which `stats.delta.interval` makes intervals."""
        if self.covariance is None:
            return self.estimate[None]
        offsets = delta.offsets(self.covariance.matrix)
        stack = np.tile(self.estimate, (len(offsets), 1))
        stack[:, [list(self.declared).index(name) for name in self.covariance.parameters]] += offsets
        return stack

    @property
    def slows(self) -> bool:
        slowings = (
            self["therapy_slowing"],
            self["carryover_slowing"] if self.carryover and self.eliminates else 1,
        )
        return slowings != (1, 1) or any(covariate.target == "therapy" for covariate in self.covariates)

    @property
    def eliminates(self) -> bool:
        return ELIMINATION in self.mechanisms

    @property
    def takes_therapy(self) -> bool:
        return self.slows or bool(self["tamoxifen_share"] or self["inhibitor_share"])

    @property
    def takes_chemotherapy(self) -> bool:
        return bool(self["chemotherapy_share"])

    @property
    def unused(self) -> set[str]:
        """The parameters that bear on none of this model's results."""
        unused = {name for name in SLOWING.names if self[name] == 1}
        unused |= set() if self.carryover else {"carryover_slowing"}
        return unused if self.takes_screening else unused | set(SENSITIVITY)

    @property
    def borrowed(self) -> dict[str, str]:
        """The values that its fit took from elsewhere and did not estimate, each with where from."""
        beside = {
            *self.unused,
            *self.edited,
            "seeding_power",
            "elimination_rate",
        }  # those two are always held
        return {
            name: where for name, where in self.held_from.items() if name in self.declared.keys() - beside
        }

    @property
    def edited(self) -> list[str]:
        return [name for name, value in self.parameters.items() if value.status == "edited"] + [*self.removed]

    @property
    def label(self) -> str:
        """The name with its status, to show wherever the model is used."""
        return f"{self.name} ({self.status}{', edited' if self.edited else ''})"

    def terms(self, columns: Mapping[str, Any] | None) -> list[np.ndarray]:
        """Each covariate's z, one value per patient."""
        given = {item.column: item.checked({} if columns is None else columns) for item in self.inputs}
        return [covariate.z(given) for covariate in self.covariates]

    def values(self, columns: Mapping[str, Any] | None = None, sets: np.ndarray | None = None) -> Values:
        """Values for patients with these covariate columns, in each row of `sets` (default: `estimate`)."""
        sets = self.estimate[None] if sets is None else sets
        fitted = dict(zip(self.declared, sets.T[:, :, None, None], strict=True))
        return self.natural(self.shifted(fitted, [z[:, None] for z in self.terms(columns)]))

    def shifted(self, fitted: Mapping[str, Any], terms: Sequence[np.ndarray]) -> dict[str, Any]:
        """Fitting-scale values, with each covariate's coefficient times its term added to its target."""
        fitted = dict(fitted)
        for covariate, z in zip(self.covariates, terms, strict=True):
            target = SHIFTED[covariate.target]
            fitted[target] = fitted[target] + fitted.pop(covariate.name) * z
        return fitted

    @staticmethod
    def natural(fitted: Mapping[str, Any]) -> Values:
        return Values(**{name: PARAMETERS[name].to_natural_scale(value) for name, value in fitted.items()})

    def edit(self, **values: float) -> "Model":
        """A copy with other natural-scale values, each marked as edited. The covariance is kept.

        A mechanism comes with the first value that is not neutral, and goes with the last.

        >>> import nhmodel as nh
        >>> nh.load_model("stockholm").edit(therapy_slowing=2).label
        'stockholm (reconstructed, edited)'
        """
        parameters = dict(self.parameters)
        for name, value in values.items():
            number, old = checked_number(value, name), parameters.get(name)
            if number == NEUTRAL.get(name):
                parameters.pop(name, None)
            elif old is None or number != old.value:
                was = f"; was {old.value:.6g} ({old.status})" if old else ""
                parameters[name] = Value(number, "edited", f"Set by the user{was}")
        for mechanism in MECHANISMS:
            if not mechanism.is_in(parameters) and not any(name in values for name in mechanism.neutral):
                for name in set(values) & set(mechanism.names):
                    raise InputError(
                        f"{name} has no effect without {' or '.join(mechanism.neutral)}. Set that too."
                    )
        removed = tuple(name for name in self.parameters if name not in parameters)
        return self.with_parameters(parameters, removed=(*self.removed, *removed))

    def with_parameters(self, parameters: Mapping[str, Value], **changes: Any) -> "Model":
        """A copy with these parameters. A mechanism that comes or goes takes all that is its own along.

        Elimination comes with its carryover, which a model can then switch off as a what-if.
        """
        parameters, mechanisms = dict(parameters), mechanisms_of(parameters)
        for mechanism in MECHANISMS:
            for name in set(mechanism.names) - set(mechanism.neutral):
                if mechanism not in mechanisms:
                    parameters.pop(name, None)
                elif name in mechanism.usual:
                    parameters.setdefault(name, Value(mechanism.usual[name], "assumed", "A usual value"))
        if ELIMINATION in mechanisms and not self.eliminates and not self.carryover:
            parameters["carryover_slowing"] = Value(1.0, "assumed", "No slowing after therapy")
            changes = {"carryover": True} | changes
        covariates = changes.pop("covariates", self.covariates)
        for covariate in covariates:
            if SHIFTED[covariate.target] not in parameters:
                parameters.pop(covariate.name, None)
        kept: dict[str, Any] = {
            "covariates": tuple(covariate for covariate in covariates if covariate.name in parameters),
            "covariance": self.covariance and self.covariance.without(set(self.parameters) - set(parameters)),
            "removed": tuple(name for name in changes.pop("removed", self.removed) if name not in parameters),
        }
        return replace(self, parameters=parameters, **kept | changes)
