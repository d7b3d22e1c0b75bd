"""The lesson on whether therapy delays metastases or removes them: one trial, run under both stories."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from nhmodel.breast.model.file import load_model
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient
from nhmodel.breast.predict import caveats
from nhmodel.breast.predict.as_taken import as_taken
from nhmodel.breast.predict.curves import curves
from nhmodel.errors import checked_number
from nhmodel.prognosis.trial_figures import ATLAS, EBCTCG_2011
from nhmodel.report.beside import COLOURS, SideBySide
from nhmodel.report.lessons.course import address, guided, scenario_link
from nhmodel.report.parts.chart import GREY, Axis, Chart, Line, Mark, Points
from nhmodel.report.parts.content import Table
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.timeline import years_axis, years_grid
from nhmodel.report.parts.wording import counted, fixed
from nhmodel.report.trials.forest import found, heading
from nhmodel.trials.comparison import compare_trials
from nhmodel.trials.results import RESULTS

STORIES = {"Delay": "stockholm", "Removal": "synthesis"}
LAST_YEAR = 20

_WOMAN = {"nodes": 0, "grade": 2, "since_2000": 0}
# Rows of the trials' results: 5 years of tamoxifen against none, and 10 against 5.
_OVERVIEW, _EXTENDED = (
    [
        row
        for row, result in enumerate(RESULTS)
        if result.trial.source == source and "recurrence" in result.trial.endpoint
    ]
    for source in (EBCTCG_2011, ATLAS)
)


@lru_cache(64)
def delay_or_remove_lesson(therapy_years: float = 5) -> Report:
    stop = checked_number(therapy_years, "The years of therapy", 1, 10, "years")
    models = {story: load_model(name) for story, name in STORIES.items()}
    shown = SideBySide(tuple(models.values()))
    arms = [Patient(20, None, therapy, _WOMAN) for therapy in ((), [(0, stop, "tamoxifen")])]
    years = years_grid(0, LAST_YEAR, [arms[1].therapy])
    run = {story: _trial(model, arms, years) for story, model in models.items()}
    delay, removal = run.values()
    after = years > stop

    def chart(title: str, y: Axis, column: str, caption: str, *more: Mark) -> Chart:
        lines = [
            Line(story, years, run[story][column], colour=colour, key=f"{story} ({STORIES[story]})")
            for story, colour in zip(run, COLOURS, strict=True)
        ]
        followup = shown.shortest.followup_years
        return Chart(
            title, years_axis(LAST_YEAR), y, [*more, *lines], caption, followup, half=True, height=300
        )

    level = Line("No effect", [0, LAST_YEAR], [1, 1], colour=GREY, dash="dotted", width=1.5)
    seen = _seen() if stop == RESULTS[_OVERVIEW[0]].trial.treated.therapy[0][1] else []
    late, covariates = _EXTENDED[-1], {f"x_{column}": value for column, value in _WOMAN.items()}
    implied = [fixed(compare_trials(model).ratios.estimate[late], 2) for model in shown.models]
    return Report(
        question="Does therapy delay metastases or remove them, and how would a trial tell?",
        answer="A trial can tell only after therapy stops: delayed metastases then arrive, and removed ones "
        f"never do.\nAfter {counted(stop, 'year', 'g')} of therapy against none, the rate ratio rises to "
        f"{fixed(delay.rate_ratio[after].max(), 2)} under delay, a rebound, and to no more than "
        f"{fixed(removal.rate_ratio[after].max(), 2)} under removal. By year {LAST_YEAR} the gain falls "
        f"{_fall(delay)} under delay, and {_fall(removal)} under removal.\nThe ATLAS trial compared 10 years "
        f"of tamoxifen with 5. After both arms had stopped, its rate ratio was {found(RESULTS[late])}: no "
        f"rebound. Delay predicts {implied[0]} for that period, and removal {implied[1]}.",
        labels=shown.labels,
        warnings=[
            f"Figures past {shown.shortest.followup_years:.3g} years are extrapolation for "
            f"{shown.shortest.name}."
        ],
        inputs={
            "Both arms": "20 mm, no nodes, grade 2, ER-positive, diagnosed before 2000; screens unknown",
            "Treated arm": f"{counted(stop, 'year', 'g')} of tamoxifen, all of it taken",
        },
        blocks=guided(
            "delay-or-remove",
            [
                chart(
                    "The rate of metastasis, treated ÷ untreated",
                    Axis("Rate ratio", (0, None)),
                    "rate_ratio",
                    "Above 1, the treated arm does worse. The real trials compared 5 years with none.",
                    level,
                    *seen,
                ),
                chart(
                    "The gain over no therapy",
                    Axis("Gain (percentage points)", (0, None)),
                    "gain_points",
                    shown.shading,
                ),
                _table(models),
            ],
            "While therapy lasts, both stories lower the rate, and a short trial cannot tell them apart. If "
            "therapy only slows metastases, they are still to come when it stops, while the untreated arm's "
            "have already appeared: the ratio passes 1, and the curves close. If it removes some, the ratio "
            "drifts back to 1 and the gap stays. The lack of a rebound does not prove removal: slowing "
            "that outlasts therapy can push the rebound past the end of follow-up.",
            [
                "Set 2 years of therapy, then 10. How long must a trial follow its women to see a rebound?",
                "Open the trials, and turn on carryover in stockholm. Can any strength match all of them?",
            ],
            scenario_link(
                "therapy", model="stockholm", history="unknown", shorter=0, longer=stop, **covariates
            ),
            ("Both models against all the trials", address("trials", model="stockholm")),
            ("One tumour under removal", address("life", model="synthesis")),
        ),
        limits=[
            "The model synthesis was fitted to these trials, so its match is no independent test. It also "
            "has dormancy, and another cohort, so the two differ in more than what therapy does.",
            *(f"{story}: {caveats.limits_on(model, 'therapy')[0]}" for story, model in models.items()),
            "The curves are estimates for one kind of woman, and are drawn without their intervals.",
        ],
        data=lambda: pd.concat(
            table.assign(story=story, model=models[story].label) for story, table in run.items()
        ),
    )


def _trial(model: Model, arms: list[Patient], years: np.ndarray) -> pd.DataFrame:
    both = curves(replace(model, covariance=None), [as_taken(model, arm) for arm in arms])
    (free,), (hazard,) = both.survival(years), both.hazard(years)
    return pd.DataFrame(
        {"years": years, "rate_ratio": hazard[1] / hazard[0], "gain_points": 100 * (free[1] - free[0])}
    )


def _fall(trial: pd.DataFrame) -> str:
    return f"from {fixed(trial.gain_points.max())} to {fixed(trial.gain_points.iloc[-1])} points"


def _seen() -> list[Mark]:
    results = [RESULTS[row] for row in _OVERVIEW]
    middle, ratio, lower, upper = np.array(
        [((r.start + r.stop) / 2, r.estimate, r.lower, r.upper) for r in results]
    ).T
    labels = [f"Trials, years {result.period}" for result in results]
    return [
        Points(labels, middle, ratio, None, (lower, upper), GREY, "square", key="Trials, by five-year period")
    ]


def _table(models: dict[str, Model]) -> Table:
    rows = [*_OVERVIEW, *_EXTENDED]
    columns = {
        "Trial": [heading(RESULTS[row].trial) for row in rows],
        "Years": [RESULTS[row].period for row in rows],
        "Found": [found(RESULTS[row]) for row in rows],
    }
    for story, model in models.items():
        columns[story] = [fixed(ratio, 2) for ratio in compare_trials(model).ratios.estimate[rows]]
    caption = "Here the models are run on women like the trials', and with their adherence, which is assumed."
    return Table("Rate ratios in the real trials", columns, caption)
