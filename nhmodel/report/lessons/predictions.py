"""Four lessons on predictions. They use `stockholm`, so that a whole class sees the same numbers."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from nhmodel.breast.model.file import load_model
from nhmodel.breast.model.patient import Patient
from nhmodel.breast.model.screening import Mode, regular_screens
from nhmodel.breast.predict import caveats, doubling
from nhmodel.breast.predict.curves import curves
from nhmodel.breast.predict.latent import seeding_by_size
from nhmodel.breast.predict.prediction import predict_gain, predict_hazard
from nhmodel.errors import checked_number
from nhmodel.report.lessons.course import address, guided, scenario_link
from nhmodel.report.parts.chart import BLUE, GREEN, GREY, ORANGE, Axis, Chart, Line
from nhmodel.report.parts.content import Table
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.timeline import years_axis, years_grid
from nhmodel.report.parts.wording import fixed, model_label, percent, printed_sum, with_interval, year_label
from nhmodel.report.survival import SurvivalCurve, survival_report
from nhmodel.report.therapy import HORIZONS, therapy_report
from nhmodel.stats.delta import interval

MODEL = "stockholm"
FIVE, TEN = ((0.0, 5.0),), ((0.0, 10.0),)
FOUND_AT_DIAGNOSIS = (
    "The curves are for women with no metastasis found at diagnosis. The chance of having spread counts "
    "those too, so a curve levels off a little below it."
)
KEPT = 128  # reports of each lesson, shared by all who ask

_FOUND: dict[Mode, str] = {"screen": "Screen-detected", "symptomatic": "Interval cancer"}


@lru_cache(KEPT)
def size_lesson(diameter_mm: float = 20) -> Report:
    """
    >>> size_lesson(20).question
    'Does a tumour twice as wide carry twice the risk?'
    """
    model, half = load_model(MODEL), checked_number(diameter_mm, "The diameter", 2, 100, "mm") / 2
    scenario = SurvivalCurve(
        model=model, sizes=(diameter_mm, half), histories={"Never screened": ()}, therapy=FIVE
    )
    patients = [scenario.patient(size, "Never screened") for size in scenario.sizes]
    large, small = (1 - curves(model, [patient]).survival([10])[0, 0, 0] for patient in patients)
    seeded = seeding_by_size(model, np.array(scenario.sizes), None)["seeded"].estimate
    base = survival_report(scenario, "risk")
    decimals = 2 if small < 0.01 else 1  # enough to check the ratio by
    return replace(
        base,
        question="Does a tumour twice as wide carry twice the risk?",
        inputs={"Both women": "never screened; no metastasis found at diagnosis; 5 years of therapy"},
        limits=[FOUND_AT_DIAGNOSIS, *base.limits],
        answer=f"The risk of distant metastasis by year 10 is {percent(large, decimals)} at "
        f"{diameter_mm:g} mm and {percent(small, decimals)} at {half:g} mm: {fixed(large / small)} times as "
        f"high. The chance that it has spread at all is {fixed(seeded[0] / seeded[1])} times as high, "
        f"{percent(seeded[0])} against {percent(seeded[1])}.",
        blocks=guided(
            "size",
            [replace(base.charts[0], title="One tumour, and another half as wide"), *base.blocks[1:]],
            "Size matters in three ways. A larger tumour has had more cell divisions in which to seed. Its "
            "first seeding lies further back, so the metastasis has less growing left to do. And a "
            "tumour that grew large before giving symptoms has probably grown fast, as its metastases "
            "will.",
            [
                "Move the diameter from 10 to 60 mm. Does the ratio of the risks stay the same?",
                "Find a size whose curve levels off. Why does it stop rising, and at what level?",
            ],
            scenario_link(
                "survival",
                model=MODEL,
                diameter=diameter_mm,
                other_sizes=half,
                history="never",
                measure="risk",
            ),
        ),
    )


@lru_cache(KEPT)
def interval_lesson(diameter_mm: float = 20, interval_years: float = 2) -> Report:
    model = load_model(MODEL)
    histories = {name: regular_screens(mode, interval_years=interval_years) for mode, name in _FOUND.items()}
    scenario = SurvivalCurve(model=model, sizes=(diameter_mm,), histories=histories, therapy=FIVE)
    base = survival_report(scenario, "risk", last_year=20)
    patients = [scenario.patient(diameter_mm, _FOUND[mode]) for mode in ("symptomatic", "screen")]
    early, late = (1 - curves(model, patients).survival([5, 20])[0]).T
    seeded = seeding_by_size(model, np.array([diameter_mm]), None)["seeded"].estimate.item()
    days = [
        doubling.given_diagnosis(
            model.values(), diameter_mm, np.array(patient.screens_years_before)
        ).quantiles(0.5)[0]
        for patient in patients
    ]
    lines = [
        replace(line, colour=colour, tag="", key=chart.title)
        for chart, colour in zip(base.charts, (BLUE, ORANGE), strict=True)
        for line in chart.marks
        if isinstance(line, Line)
    ]
    return replace(
        base,
        question="At the same size, is an interval cancer worse than one found by a screen?",
        limits=[FOUND_AT_DIAGNOSIS, *base.limits],
        answer=f"At {diameter_mm:g} mm, the risk of metastasis by year 5 is {percent(early[0])} for the "
        f"interval cancer and {percent(early[1])} for the screen-detected one. Their median doubling times "
        f"are {days[0]:,.0f} and {days[1]:,.0f} days.\nThe chance of having spread is {percent(seeded)} for "
        f"both, so only the timing can differ: by year 20 (extrapolated) the risks are {percent(late[0])} "
        f"and {percent(late[1])}.",
        blocks=guided(
            "interval-cancers",
            [
                replace(
                    base.charts[0],
                    title="The same size, found in two ways",
                    marks=lines,
                    half=False,
                    height=280,
                ),
                *(block for block in base.blocks if isinstance(block, Table)),
            ],
            "An interval cancer gives symptoms between two screens. The last screen missed it only half "
            "an interval ago, when it must have been small, so it has grown fast. Its metastases grow as "
            "fast and come sooner. The chance of seeding depends on size alone.",
            [
                "Set 5 years between screens, then 1. When does a negative screen say most?",
                "Set the diameter to 5 mm. Why does the gap almost close?",
            ],
            scenario_link(
                "survival",
                model=MODEL,
                diameter=diameter_mm,
                other_sizes="",
                screen_interval=interval_years,
                measure="risk",
                last_year=20,
            ),
            ("Length bias in a programme", address("screening", model=MODEL, interval_b=interval_years)),
        ),
    )


@lru_cache(KEPT)
def five_or_ten_lesson(diameter_mm: float = 20) -> Report:
    base = therapy_report(
        load_model(MODEL), Patient(diameter_mm, regular_screens("symptomatic"), FIVE), TEN, modes={}
    )
    return replace(
        base,
        question="What do ten years of endocrine therapy gain over five, and does the gain last?",
        blocks=guided(
            "five-or-ten",
            [
                *base.charts[:2],
                next(block for block in base.blocks if isinstance(block, Table)),
            ],
            "In this model therapy slows metastases and kills none. Five more years push them later, "
            "which is a gain at year 10. Once therapy stops they catch up, so the gain shrinks: "
            "soon for a large tumour, and only after decades for a small, slow one. What lasts is time "
            "free of metastasis. Trials do not show this rebound.",
            [
                "Find the size that gains most at year 10. Why is it not the largest?",
                "Read the gain at years 10, 15 and 20. What would one horizon alone have told you?",
            ],
            scenario_link("therapy", model=MODEL, diameter=diameter_mm, shorter=5, longer=10),
            ("The model against the trials", address("trials")),
        ),
    )


@lru_cache(KEPT)
def carryover_lesson(slowing: float = 1.25) -> Report:
    plain = load_model(MODEL)
    slowing = checked_number(slowing, "The slowing in carryover", 1, plain["therapy_slowing"], "times")
    model, screens = plain.edit(carryover_slowing=slowing), regular_screens("symptomatic")
    five, ten = (Patient(20, screens, schedule) for schedule in (FIVE, TEN))
    years = np.union1d(years_grid(0, HORIZONS[-1], [FIVE, TEN]), HORIZONS)
    at, hazards, gains = np.searchsorted(years, HORIZONS), [], []
    settings = {"No carryover": (False, GREY), "With carryover": (True, GREEN)}
    for name, (carryover, colour) in settings.items():
        both = curves(model, [five, ten], carryover)
        free = both.survival(years)
        hazards.append(Line(name, years, 100 * both.hazard(years)[0, 0], colour=colour, key=name))
        gains.append(
            Line(name, years, *(100 * np.array(interval(free[:, 1] - free[:, 0]))), colour=colour, key=name)
        )
    stopped = np.searchsorted(years, 5, side="right")

    def data() -> pd.DataFrame:
        return pd.concat(
            predict_gain(model, five, ten, years, carryover=on).assign(
                carryover=on, hazard_with_5_years=predict_hazard(model, five, years, on).hazard
            )
            for on in (False, True)
        )

    def chart(title: str, y: Axis, lines: list[Line]) -> Chart:
        return Chart(
            title, years_axis(HORIZONS[-1]), y, lines, extrapolated_from=model.followup_years, half=True
        )

    without, carried = ("{}, {} and {}".format(*map(fixed, np.take(line.y, at))) for line in gains)
    change = (
        f"With carryover, {slowing:g} times slower, the gains are {carried}. Just after five "
        f"years of therapy, metastases come at {fixed(hazards[1].y[stopped], 2)} per 100 women a year, in "
        f"place of {fixed(hazards[0].y[stopped], 2)}."
    )
    verdict = _more_or_less([printed_sum(gains[1].y[i], -gains[0].y[i]) for i in at])
    return Report(
        question="If therapy keeps working after it stops, is extending it worth more or less?",
        answer=f"{verdict}\nWith no carryover, ten years of therapy gain {without} points over five at years "
        f"10, 15 and 20. {change if slowing > 1 else 'A slowing of 1 is no carryover, so nothing changes.'}",
        labels=[model_label(model)],
        inputs={
            "Tumour": Patient(20, screens).describe(),
            "Carryover": f"{slowing:g} times slower (assumed)",
        },
        blocks=guided(
            "carryover",
            [
                chart(
                    "The rate with five years of therapy",
                    Axis("Metastases per 100 women a year", (0, None)),
                    hazards,
                ),
                chart("The gain of ten years over five", Axis("Gain (percentage points)"), gains),
                Table(
                    "The gain in points, with 95% intervals",
                    {"Horizon": [year_label(year, model) for year in HORIZONS]}
                    | {
                        line.label: [with_interval(line.y[i], line.lower[i], line.upper[i]) for i in at]
                        for line in gains
                    },
                ),
            ],
            "Each day on therapy earns one day of milder slowing after it. Five years of therapy then "
            "protect in part until year 10, so extending adds less at first. Ten years protect in part "
            "until year 20, so the gain fades later. How much milder is assumed, not estimated.",
            [
                "Set the slowing to 1, then to 2.4, nearly as strong as therapy. Where does the gain peak?",
                "Find the jumps in the rate of metastasis. Which would a trial be able to see?",
            ],
            scenario_link("therapy", model=MODEL, carryover=1, carryover_strength=slowing),
        ),
        limits=[
            *caveats.model_caveats(model),
            *caveats.limits_on(model, "therapy", "therapy's source"),
            *caveats.prediction_limits(model),
        ],
        data=data,
    )


def _more_or_less(changes: list[float]) -> str:
    """The lesson's question, answered from how carryover changes the gain at each horizon.

    >>> _more_or_less([-1.1, 0.4, 0.3])
    'With this carryover, extending is worth less at year 10 and more at years 15 and 20.'
    """
    years: dict[str, list[str]] = {}
    for year, change in zip(HORIZONS, changes, strict=True):
        years.setdefault("less" if change < 0 else "more" if change > 0 else "the same", []).append(str(year))
    parts = [
        f"{word} at year{'s' * (len(own) > 1)} {' and '.join(own)}"
        if len(years) > 1
        else f"{word} at each horizon"
        for word, own in years.items()
    ]
    return f"With this carryover, extending is worth {' and '.join(parts)}."
