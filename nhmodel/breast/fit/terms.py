"""Giving a model covariates or further mechanisms, ready to be estimated."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.fit.bases import basis
from nhmodel.breast.fit.formulas import BASES, CATEGORIES, Formula, Variable, check_count, expanded, parsed
from nhmodel.breast.model.covariates import SHIFTED, Covariate, Factor, Input, Target, as_levels
from nhmodel.breast.model.elimination import ELIMINATION
from nhmodel.breast.model.expressions import expression
from nhmodel.breast.model.file import load_model
from nhmodel.breast.model.model import Covariance, Model
from nhmodel.breast.model.parameters import OPTIONAL, PARAMETERS
from nhmodel.breast.model.slowing import SLOWING
from nhmodel.errors import InputError
from nhmodel.stats.parameters import Value

MAX_LEVELS = 12
_LABELS = {
    "nodes": "Positive nodes",
    "grade": "Grade",
    "er": "ER-positive",
    "age": "Age at diagnosis",
    "hormone_therapy": "Endocrine therapy given",
}


def with_mechanisms(model: Model, cohort: Cohort, wanted: Mapping[str, bool | None]) -> Model:
    """The model with or without each of these mechanisms; None leaves one as it is."""
    for name, mechanism in OPTIONAL.items():
        if wanted.get(name) is False:
            kept = {each: value for each, value in model.parameters.items() if each not in mechanism.names}
            model = model.with_parameters(kept, removed=())
        elif wanted.get(name) and mechanism is ELIMINATION and not model.eliminates:
            model = _with_the_trials_elimination(model, cohort)
        elif wanted.get(name) and mechanism not in model.mechanisms:
            usual = {
                each: Value(value, "assumed", "A starting value") for each, value in mechanism.usual.items()
            }
            model = model.with_parameters(model.parameters | usual)
    return model


def _with_the_trials_elimination(model: Model, cohort: Cohort) -> Model:
    """It starts from the values that the trials gave, and those stand where the cohort cannot better them.

    Without therapy dates they are the whole treatment effect, in place of any slowing.
    """
    trials, parameters = load_model("synthesis"), dict(model.parameters)
    if cohort.therapy is None:
        parameters |= {name: trials.parameters[name] for name in SLOWING.names}
    slows = cohort.therapy is not None and model.slows
    taken = [name for name in ELIMINATION.names if not (slows and name == "chemotherapy_share")]
    assert trials.covariance
    errors = {name: trials.covariance for name in taken if name in trials.covariance.parameters}
    if model.covariance:
        errors |= {
            name: model.covariance
            for name in model.covariance.parameters
            if parameters[name] == model.parameters[name]
        }
    blocks = [
        (each, [name for name in errors if errors[name] is each]) for each in dict.fromkeys(errors.values())
    ]
    matrix = block_diag(*(each.among(names) for each, names in blocks))
    return model.with_parameters(
        parameters | {name: trials.parameters[name] for name in taken},
        covariance=Covariance.of(list(errors), matrix, trials.covariance.source),
        held_from=model.held_from | dict.fromkeys(taken, "the trials"),
    )


def with_covariates(model: Model, cohort: Cohort, covariates: Sequence[str] | None) -> Model:
    """The model with these covariates in place of its own; None keeps them.

    Each is a target and a formula, such as "seeding: log(age) + nodes*er"; those of one target add up. A
    column of text is always categories. A term is centred on its mean, unless it is 0 or 1.
    """
    if covariates is None:
        return model
    formulas: dict[Target, list[Formula]] = {}
    for target, formula in (_parsed(text, model, cohort) for text in covariates):
        formulas.setdefault(target, []).append(formula)
    variables = [
        each for own in formulas.values() for formula in own for each in formula if not isinstance(each, str)
    ]
    table = cohort.columns[
        list(dict.fromkeys(column for each in variables for column in each.columns))
    ].dropna()
    if variables and table.empty:
        raise InputError(f"No patient has a value for {' and '.join(table)}. Use fewer covariates.")
    inputs = {
        column: _input(table[column], [each for each in variables if column in each.columns])
        for column in table
    }
    given = {column: item.checked(table) for column, item in inputs.items()}
    terms = {
        term.name: _centred(term, given)
        for target, own in formulas.items()
        for term in _terms(target, own, inputs, given)
    }
    check_count(len(terms))
    used = {column for term in terms.values() for column, _ in term.needs}
    parameters = {name: value for name, value in model.parameters.items() if name in PARAMETERS}
    parameters |= dict.fromkeys(terms, Value(0.0, "assumed", "No effect"))
    return replace(
        model,
        parameters=parameters,
        inputs=tuple(item for column, item in inputs.items() if column in used),
        covariates=tuple(terms.values()),
        covariance=model.covariance and model.covariance.without([c.name for c in model.covariates]),
    )


def described_inputs(model: Model, cohort: Cohort) -> tuple[Input, ...]:
    """The model's inputs, with the range and mean that they have in this cohort."""
    given = cohort.inputs_for(model)
    if cohort.uncounted_for(model).any():
        given["nodes"] = np.append(given["nodes"], cohort.spreads.positive_nodes[0][-1])
    return tuple(
        item
        if item.levels or item.default is not None
        else _numeric(item.column, item.label, given[item.column])
        for item in model.inputs
    )


def covariate_choices(cohort: Cohort) -> list[str]:
    """The terms that this cohort's columns offer, without a target."""
    choices = []
    for name, column in cohort.columns.items():
        distinct, numeric = column.nunique(), _is_numeric(column)
        if name == "id" or distinct < 2 or (not numeric and distinct > MAX_LEVELS):
            continue
        choices += [str(name)] if numeric else []
        if not numeric or 2 < distinct <= 6:
            choices.append(f"categories({name})")
        elif distinct > 6 and column.min() >= 0:
            choices.append(f"log1p({name})")
    return choices


def _parsed(text: str, model: Model, cohort: Cohort) -> tuple[Any, Formula]:
    target, rest = (part.strip() for part in [*re.split("[:~]", str(text), maxsplit=1), ""][:2])
    if target not in SHIFTED or not rest:
        raise InputError(
            f"The covariate '{text}' must be a target and a column or a formula, such as seeding:grade or "
            f"'seeding: log(age) + nodes*er'. The targets are {', '.join(SHIFTED)}."
        )
    if SHIFTED[target] not in model.parameters:
        raise InputError(f"'{text}' acts on {target}, which the model lacks. Fit it with {target} on.")
    formula = parsed(rest, cohort.columns)
    for column in (column for each in formula if not isinstance(each, str) for column in each.columns):
        if column not in cohort.columns:
            known = ", ".join(covariate_choices(cohort)) or "none"
            raise InputError(f"The cohort has no column '{column}'. Its possible covariates are: {known}.")
    return target, formula


def _input(column: pd.Series, uses: list[Variable]) -> Input:
    """Unless it is named, the reference is the first level for C(), as in R, and otherwise the commonest."""
    name = str(column.name)
    label, numeric = _LABELS.get(name, name), _is_numeric(column)
    if column.nunique() < 2:
        raise InputError(f"Every patient has the same '{name}', so its effect is unknown. Leave it out.")
    as_categories = {
        use.function in CATEGORIES or not (numeric or use.function or use.column is None) for use in uses
    }
    if numeric and as_categories == {False}:
        return _numeric(name, label, Input(name, label).checked({name: column}))
    if False in as_categories:
        raise InputError(f"'{name}' cannot be both a number and categories. Use it in one way throughout.")
    found, counts = np.unique(as_levels(column), return_counts=True)
    if len(found) > MAX_LEVELS:
        raise InputError(
            f"'{name}' has {len(found):,} categories, but the limit is {MAX_LEVELS}. Merge some."
        )
    levels = sorted(found.tolist(), key=float if column.dtype.kind in "iuf" else str)
    named = {use.reference for use in uses if use.reference is not None}
    if len(named) > 1 or not named <= set(levels):
        raise InputError(
            f"The reference of '{name}' is {' and '.join(sorted(named))}, but must be one of "
            f"{', '.join(levels)}."
        )
    usual = levels[0] if any(use.function == "C" for use in uses) else str(found[counts.argmax()])
    reference = named.pop() if named else usual
    return Input(name, label, (reference, *(level for level in levels if level != reference)))


def _numeric(name: str, label: str, values: np.ndarray) -> Input:
    extremes = float(values.min()), float(values.max())
    return Input(name, label, (), extremes, float(values.mean()), bool((values % 1 == 0).all()))


def _terms(
    target: Target, formulas: list[Formula], inputs: Mapping[str, Input], given: Mapping[str, np.ndarray]
) -> Iterator[Covariate]:
    variables = dict.fromkeys(each for formula in formulas for each in formula if not isinstance(each, str))
    levels = {
        each: inputs[each.column].levels for each in variables if each.column and inputs[each.column].levels
    }
    bases = {
        each: basis(each, expression(each.argument)(given)) for each in variables if each.function in BASES
    }
    widths = {each: len(levels.get(each) or bases.get(each) or [each]) for each in variables}

    def factors(variable: Variable, level: int | None) -> list[Factor]:
        if level is None:
            return bases.get(variable) or [Factor(variable.text, variable.text)]
        return [
            Factor(f"{variable.column}={levels[variable][level]}", variable.argument, levels[variable][level])
        ]

    for written, parts in expanded(formulas, widths, levels):
        (first, level), column = parts[0], parts[0][0].columns[0]
        if len(parts) > 1 or first.column is None or first in bases:
            for product in itertools.product(*(factors(*part) for part in parts)):
                yield Covariate(column, target, factors=product, written=written)
        elif level is None:
            yield Covariate(column, target, log1p=first.function == "log1p")
        else:
            plain = first.function != "C" and first.reference is None and written == first.text
            yield Covariate(column, target, level=levels[first][level], written="" if plain else written)


def _centred(term: Covariate, given: Mapping[str, np.ndarray]) -> Covariate:
    z = term.z(given)
    if np.isin(z, (0, 1)).all() or not np.ptp(z):
        return term
    return replace(term, centre=round(float(z.mean()), 1 - int(np.floor(np.log10(z.std())))))


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iufb"
