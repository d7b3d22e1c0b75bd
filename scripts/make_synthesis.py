"""Make the built-in model `synthesis`, and its checks: python -m scripts.make_synthesis FOLDER

The folder holds metabric-distant-relapse.tsv and metabric-clinical.tsv, and for the checks alone
rotterdam.csv and tamoxifen-series.csv. Two steps alternate, so that who was chosen for treatment in METABRIC
cannot distort what treatment does: the treatment effect from the trials alone, and the rest from METABRIC and
Pan's table.
"""

import json
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.optimize import least_squares

import nhmodel as nh
from nhmodel.breast.assess.cohort_curves import cohort_curves, cohort_survival
from nhmodel.breast.fit.likelihood.joint import Likelihood
from nhmodel.breast.model.covariates import Covariate, Input
from nhmodel.breast.model.file import BUILT_IN_FOLDER
from nhmodel.breast.model.model import Covariance, Model
from nhmodel.stats.delta import Z_95
from nhmodel.stats.mle import Evaluation, maximise
from nhmodel.stats.parameters import Value
from nhmodel.stats.scores import harrell_c
from nhmodel.trials import arms
from nhmodel.trials.comparison import CHECKS_FILE
from nhmodel.trials.results import FIRST, LATE_GROUPS, RESULTS
from scripts.fit_metabric import MOST_NODES, read_metabric

PAN_SD = 0.07  # of ln(−ln(1 − risk)); assumed
SHARED_PATIENTS = {
    ("MA.17", "EBCTCG, Lancet 2025"): 0.3,
    ("IDEAL", "EBCTCG, Lancet 2025"): 0.3,
}  # assumed correlations
PART_OF = ("NSABP B-42", "EBCTCG, Lancet 2025")
PERIODS = (0, 5, 10, 15)

# Each with where its search starts.
TREATMENT = {"tamoxifen_share": 0.4, "inhibitor_share": 0.7, "chemotherapy_share": 0.4, "vulnerable_years": 3}
HISTORY = {
    "gamma_shape": 2,
    "gamma_rate": 8,
    "seeding_scale": 4e-8,
    "metastasis_diameter_mm": 1.5,
    "dormant_ratio": 1,
    "waking_rate": 0.1,
    "seeding:log1p(nodes)": 0.5,
    "seeding:grade": 0.2,
    "growth:grade": 0.2,
    "dormancy:log1p(nodes)": 0,
}
_UNUSED = "Not used, as the model takes no screening history; as in cahres"
HELD = {
    "sensitivity_intercept": Value(-4.654, "assumed", _UNUSED),
    "sensitivity_slope": Value(0.439, "assumed", _UNUSED),
    "symptom_hazard": Value(
        1e-7, "assumed", "Held: in METABRIC, size says nothing of when metastases appear"
    ),
    "seeding_power": Value(4, "assumed", "Held at the papers' value"),
    "therapy_slowing": Value(1, "assumed", "Held: therapy eliminates, and does not slow"),
    "carryover_slowing": Value(1, "assumed", "Held: therapy eliminates, and does not slow"),
    "elimination_rate": Value(4, "assumed", "Held: neither the trials nor a cohort identify it"),
    "seeding:since_2000": Value(
        math.log(0.78),
        "assumed",
        "From EBCTCG, Lancet 2024: distant recurrence is a fifth to a quarter lower since 2000",
    ),
}
DESCRIPTION = (
    "Our own model, and in neither paper: dormant metastases wake, and treatment eliminates a share of the "
    "growing ones. Its treatment effect is fitted to 20 trial results, and the rest to METABRIC and to the "
    "late risks of Pan et al. 2017. It takes no screening history. More than 10 nodes count as 10. "
    "METABRIC: Rueda et al. 2019 (doi:10.1038/s41586-019-1007-8), from "
    "github.com/cancersysbio/breast-architecture, MIT licence, © 2024 Curtis Lab; its treatments from "
    "cBioPortal (Curtis 2012, Pereira 2016), ODbL 1.0."
)
LIMITS = (
    "The model synthesis knows nothing of screening, HER2, gene scores, ovarian suppression or CDK4/6 "
    "inhibitors. Its lower risk for a diagnosis since 2000 is assumed.",
    "In two cohorts that it was not fitted to, synthesis expects too few metastases after year 10.",
)


def make(folder: Path) -> tuple[Model, dict[str, Any]]:
    cohort = read_er_positive_metabric(folder)
    model = start_for(cohort)
    for _ in range(20):
        before = model.estimate
        model, trials = fit_trials(model)
        model, own, moves = fit_history(model, cohort)
        if np.abs(model.estimate - before).max() < 2e-3:
            break
    else:
        raise SystemExit("The two steps did not settle.")
    moves = np.vstack([moves, np.eye(len(TREATMENT))])
    covariance = Covariance.of(
        [*HISTORY, *TREATMENT],
        block_diag(own, 0 * trials) + moves @ trials @ moves.T,
        "The observed information of METABRIC and Pan's table, and the trials' errors carried into both. "
        "Those allow for trials that share patients, by assumed correlations, and for their spread about "
        "the model.",
    )
    sources = dict.fromkeys(HISTORY, "METABRIC and Pan et al. 2017") | dict.fromkeys(
        TREATMENT, "20 trial results"
    )
    estimated = {name: Value(model[name], "estimated", source) for name, source in sources.items()}
    parameters = {name: (HELD | estimated)[name] for name in model.declared}
    model = replace(model, parameters=parameters, covariance=covariance)
    from_first = arms.rate_ratios(fit_trials(model, FIRST)[0])[0].round(4).tolist()
    return model, {
        "from_first": from_first,
        "cohorts": [check(model, each) for each in outside_cohorts(folder)],
    }


def read_er_positive_metabric(folder: Path) -> nh.Cohort:
    relapses = folder / "metabric-distant-relapse.tsv"
    cohort = read_metabric(relapses, id="METABRIC.ID")
    clinical = pd.read_csv(folder / "metabric-clinical.tsv", sep="\t", index_col="Patient ID").reindex(
        cohort.columns.id
    )
    given = {"hormone_therapy": "Hormone Therapy", "chemotherapy": "Chemotherapy"}
    flags = {name: clinical[header].map({"YES": 1, "NO": 0}).to_numpy() for name, header in given.items()}
    columns = cohort.columns[["id", "age", "nodes", "grade", "er"]].assign(since_2000=0, **flags)
    return replace(cohort, columns=columns).subset(
        (columns.er == 1) & columns.drop(columns="age").notna().all(axis=1)
    )


def start_for(cohort: nh.Cohort) -> Model:
    columns, starts = cohort.columns, HISTORY | TREATMENT
    return Model(
        name="synthesis",
        status="fitted",
        description=DESCRIPTION,
        population=f"ER-positive cancer: {len(cohort):,} women in the UK and Canada (METABRIC), "
        f"{cohort.metastasis.sum()} "
        "of whom had a distant relapse within 20 years, and the women of the trials",
        followup_years=20,
        diameter_range_mm=(float(cohort.diameter_mm.min()), float(cohort.diameter_mm.max())),
        age_range=(float(np.floor(columns.age.min())), float(np.ceil(columns.age.max()))),
        cohort_digest=cohort.digest,
        takes_screening=False,
        carryover=True,
        er_positive_only=True,
        limits=LIMITS,
        parameters=HELD | {name: Value(value, "assumed", "") for name, value in starts.items()},
        inputs=(
            Input("nodes", "Positive nodes", (), (0, MOST_NODES), float(columns.nodes.mean()), True),
            Input("grade", "Grade", (), (1, 3), float(columns.grade.mean()), True),
            Input("since_2000", "Diagnosed since 2000", (), (0, 1), 0, True, default=1),
        ),
        covariates=(
            Covariate("nodes", "seeding", log1p=True, cap=MOST_NODES),
            Covariate("grade", "seeding", centre=2),
            Covariate("grade", "growth", centre=2),
            Covariate("nodes", "dormancy", log1p=True, cap=MOST_NODES),
            Covariate("since_2000", "seeding"),
        ),
    )


def fit_trials(model: Model, rows: int = len(RESULTS)) -> tuple[Model, np.ndarray]:
    """Step 1: each result is a normal observation of a log rate ratio, with a sandwich covariance."""
    results = RESULTS[:rows]
    found = np.log([result.estimate for result in results])
    errors = np.log([result.upper / result.lower for result in results]) / (2 * Z_95)

    def residuals(point: np.ndarray) -> np.ndarray:
        return (np.log(arms.rate_ratios(_at(model, TREATMENT, point), results)[0]) - found) / errors

    best = least_squares(
        residuals, _point(model, TREATMENT), lambda point: _slopes(residuals, point), x_scale=0.2
    )
    sources, correlations = [result.trial.source for result in results], np.eye(rows)
    for pair in (*SHARED_PATIENTS, PART_OF):
        if set(pair) <= set(sources):
            part, whole = map(sources.index, pair)
            correlations[part, whole] = correlations[whole, part] = SHARED_PATIENTS.get(
                pair, errors[whole] / errors[part]
            )
    spread, weights = max(1, 2 * best.cost / (rows - len(TREATMENT))), np.linalg.pinv(best.jac)
    return _at(model, TREATMENT, best.x), spread * weights @ correlations @ weights.T


def fit_history(
    model: Model, cohort: nh.Cohort, names: Sequence[str] = tuple(HISTORY)
) -> tuple[Model, np.ndarray, np.ndarray]:
    """Step 2, with its covariance given step 1, and how its estimates move with those of step 1."""
    objective = history_objective(model, cohort, names)
    best = maximise(objective, _point(model, names), names=list(names), noise=0.05)
    if not best.converged:
        raise SystemExit(best.message)
    pulls = _slopes(
        lambda point: objective(best.estimate, _at(model, TREATMENT, point)).gradient,
        _point(model, TREATMENT),
    )
    return _at(model, names, best.estimate), best.covariance, best.covariance @ pulls


def history_objective(model: Model, cohort: nh.Cohort, names: Sequence[str]) -> Callable[..., Evaluation]:
    """The log-likelihood of the cohort and of Pan's table, at a point of these parameters."""
    likelihood, rows = (
        Likelihood(model, cohort, 3, names),
        [list(model.declared).index(name) for name in names],
    )
    pan = np.log(-np.log1p(-np.array([group.per_100 for group in LATE_GROUPS]) / 100))
    axes = Covariance.of(list(names), np.eye(len(names)), "")  # so that a stack gives each slope

    def objective(point: np.ndarray, given: Model = model) -> Evaluation:
        here = replace(_at(given, names, point), covariance=axes)
        logs, scores = likelihood(here.estimate)
        misses = (np.log(-np.log1p(-arms.late_risks(here))) - pan) / PAN_SD
        slopes = np.linalg.solve((here.stack[1:] - here.estimate)[:, rows], misses[1:] - misses[0])
        gradient = scores[rows].sum(axis=1) - slopes @ misses[0]
        return Evaluation(
            logs.sum() - misses[0] @ misses[0] / 2,
            gradient,
            scores[rows] @ scores[rows].T + slopes @ slopes.T,
        )

    return objective


def outside_cohorts(folder: Path) -> list[nh.Cohort]:
    rotterdam, series = pd.read_csv(folder / "rotterdam.csv"), pd.read_csv(folder / "tamoxifen-series.csv")
    rotterdam["diameter_mm"] = rotterdam.size_class.map({"<=20": 15, "20-50": 30, ">50": 65})
    series["nodes"] = 2 * series.node_positive
    tables = {
        "Rotterdam, taking 15, 30 and 65 mm for its size classes": rotterdam,
        "Rotterdam, only those given endocrine therapy": rotterdam[rotterdam.hormone_therapy == 1],
        "Tamoxifen series, taking 2 nodes for positive": series,
    }
    used = [
        "diameter_mm",
        "followup_years",
        "metastasis",
        "nodes",
        "grade",
        "er",
        "hormone_therapy",
        "chemotherapy",
    ]
    kept = {
        name: table.loc[table.er == 1, used].dropna().assign(since_2000=0) for name, table in tables.items()
    }
    return [
        replace(
            nh.read_cohort(table, {"patients": {"nodes": {"column": "nodes", "unit": "count"}}}), name=name
        )
        for name, table in kept.items()
    ]


def check(model: Model, cohort: nh.Cohort) -> dict[str, Any]:
    """Expected events are summed cumulative hazards, and C is on ten-year risk."""
    expected, years = np.zeros(len(PERIODS) - 1), cohort.followup_years
    for rows, batch in cohort_curves(model, cohort):
        expected -= np.diff(np.log(batch.at(np.minimum(years[rows, None], PERIODS))[0])).sum(axis=0)
    observed = np.diff([(cohort.metastasis & (years <= end)).sum() for end in PERIODS])
    risk = 1 - cohort_survival(model, cohort, [10])[:, 0]
    return {
        "name": cohort.name,
        "women": len(cohort),
        "years": PERIODS,
        "observed": observed.tolist(),
        "expected": expected.round(2).tolist(),
        "c": round(float(harrell_c(years, cohort.metastasis, risk).estimate), 4),
    }


def _point(model: Model, names: Sequence[str] | dict[str, Any]) -> np.ndarray:
    return model.estimate[[list(model.declared).index(name) for name in names]]


def _at(model: Model, names: Sequence[str] | dict[str, Any], point: np.ndarray) -> Model:
    values = {
        name: model.declared[name].to_natural_scale(value) for name, value in zip(names, point, strict=True)
    }
    return replace(model, covariance=None).edit(**values)


def _slopes(
    function: Callable[[np.ndarray], np.ndarray], point: np.ndarray, step: float = 0.01
) -> np.ndarray:
    """By central differences: (results, parameters)."""
    return np.array([function(point + h) - function(point - h) for h in step * np.eye(len(point))]).T / (
        2 * step
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    synthesis, checks = make(Path(sys.argv[1]))
    synthesis.save(BUILT_IN_FOLDER / "synthesis.json")
    CHECKS_FILE.write_text(json.dumps(checks, indent=1) + "\n", encoding="utf-8")
