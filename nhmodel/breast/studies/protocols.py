"""One replicate of a study: what it simulates, what it fits, and the numbers that it keeps."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.fit.fitting import fit
from nhmodel.breast.fit.identification import held_by_default
from nhmodel.breast.model.file import load_model
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.parameters import FRAILTY, OPTIONAL, PARAMETERS
from nhmodel.breast.predict.curves import check_applies
from nhmodel.breast.simulate.cohorts import Design, simulate
from nhmodel.breast.studies import kinds, published
from nhmodel.breast.studies.departures import Departure, predictions, simulate_departure
from nhmodel.errors import InputError
from nhmodel.stats.delta import Z_95, interval
from nhmodel.stats.replicates import FAILURES, ReplicateFailed

_PILOT_PATIENTS = 5000


@dataclass(frozen=True)
class Protocol:
    truth: Model
    design: Design
    patients: int
    start: Model
    free: tuple[str, ...]
    equal_shape_and_rate: bool


def protocol(kind: kinds.Kind, truth: Model, design: Design, patients: int) -> Protocol:
    """Every replicate estimates what a default fit would in a large cohort; without therapy it holds d_m, as
    the 2022 paper does. It starts not at the truth but at `cahres`, with no effect of therapy or covariates.
    """
    _check(kind, truth, design)
    tied = kinds.ties_growth(kind, design)
    truth = kinds.with_unit_mean_growth(truth) if tied else truth
    held = {*held_by_default(truth, simulate(truth, _PILOT_PATIENTS, 0, design))}
    held |= set() if design.therapy else {"metastasis_diameter_mm"}
    free = tuple(name for name in dict.fromkeys([*published.TRUTH, *truth.declared]) if name not in held)
    cahres = load_model("cahres")
    usual = {name: truth[name] for name in truth.declared if name in PARAMETERS} | {
        name: cahres[name] for name in cahres.declared
    }
    usual |= {name: value for each in OPTIONAL.values() for name, value in each.usual.items()} | {
        FRAILTY: 1.0
    }
    start = replace(truth, covariance=None).edit(**{name: usual.get(name, 0.0) for name in free})
    return Protocol(truth, design, patients, start, free, tied)


def recover(protocol: Protocol, rng: np.random.Generator) -> list[np.ndarray]:
    """For the one scenario, the free parameters and their standard errors, on the fitting scale."""
    fitted = _fitted(protocol, simulate(protocol.truth, protocol.patients, rng, protocol.design))
    return [_with_errors(fitted.stack[:, [list(fitted.declared).index(name) for name in protocol.free]])]


def predict(protocol: Protocol, departures: tuple[Departure, ...], rng: np.random.Generator) -> list[Any]:
    """For each scenario, predictions and their standard errors, or why its fit failed.

    Every scenario starts from the same random numbers, so adding one changes no other.
    """
    results: list[Any] = []
    for departure in departures:
        try:
            cohort = simulate_departure(
                departure, protocol.truth, protocol.patients, protocol.design, deepcopy(rng)
            )
            results.append(_with_errors(predictions(_fitted(protocol, cohort))))
        except FAILURES as error:
            results.append(str(error) or type(error).__name__)
    return results


def _check(kind: kinds.Kind, truth: Model, design: Design) -> None:
    check_applies(truth, [])
    if not truth.takes_screening:
        raise InputError(
            f"The model {truth.name} knows nothing of detection, which a study needs. Use another."
        )
    usual = kinds.KINDS[kind].design
    if kind != "recovery" and (design.history, design.therapy) != (usual.history, usual.therapy):
        raise InputError(
            f"The {kind} study needs a design with history={usual.history!r}, therapy={usual.therapy}."
        )
    if design.therapy and not truth.takes_therapy:
        raise InputError(
            f"The model {truth.name} has no therapy effect to recover. Use stockholm, or a design with no "
            "therapy."
        )
    if kind == "misspecification" and (truth.inputs or set(truth.mechanisms) & set(OPTIONAL.values())):
        raise InputError(
            f"This study needs a model with no covariates, frailty, dormancy or elimination, "
            f"and {truth.name} has some."
        )


def _fitted(protocol: Protocol, cohort: Cohort) -> Model:
    result = fit(protocol.start, cohort, protocol.free, equal_shape_and_rate=protocol.equal_shape_and_rate)
    if not result.converged:
        raise ReplicateFailed(result.optimum.message)
    return result.model


def _with_errors(stack: np.ndarray) -> np.ndarray:
    """Estimates and standard errors, to six decimals."""
    estimate, _, upper = interval(stack)
    if not np.isfinite(upper).all():
        raise ReplicateFailed("The fit gave no standard errors.")
    return np.round([estimate, (upper - estimate) / Z_95], 6)
