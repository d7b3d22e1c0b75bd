"""A tumour's life: its timeline, its replays, and what can be known of its growth rate."""

from itertools import combinations

import numpy as np
import pandas as pd

from nhmodel.breast.model import growth
from nhmodel.breast.model.patient import Patient, describe_therapy
from nhmodel.breast.predict import caveats
from nhmodel.breast.simulate.life import LONGEST_LIFE_YEARS, MAX_SEEDINGS, Life
from nhmodel.report.beside import SideBySide
from nhmodel.report.parts.content import Block, Table
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.wording import counted, fixed, model_label
from nhmodel.report.simulate.growth import growth_charts, sensitivity_chart
from nhmodel.report.simulate.life_chart import shown_metastases, timeline
from nhmodel.report.simulate.wording import (
    AS_IF_TRUE,
    NO_OVERDIAGNOSIS,
    describe_interval,
    simulation_caveats,
)

QUESTION = "What happens in one tumour's life?"

_NO_DETECTION = (
    "The model {} knows nothing of screens or symptoms, so the size at diagnosis is given. The years before "
    "it follow from when metastases appear, and were never observed."
)


def life_report(life: Life) -> Report:
    tumour, model = life.tumour, life.tumour.model
    chosen = ", picked as one that would spread" if tumour.chosen_to_spread else ""
    woman = Patient(20, None, life.therapy, tumour.covariates, life.chemotherapy)
    untreated = tumour.live(life.interval_years) if life.treated else life
    replays = _replayed(life) if model.takes_screening else []
    blocks: list[Block] = [timeline(life, untreated)]
    if _has_fates(life) and len(life.seeded_years):
        blocks.append(_fates(life, untreated))
    if replays:
        blocks += [_replays(life, replays), *growth_charts(life), sensitivity_chart(life)]
    lines = [_answer(life, untreated), _luck(replays, life.interval_years), caveats.untested(model, woman)]
    return Report(
        question=QUESTION,
        answer="\n".join(filter(None, lines)),
        labels=[model_label(model), f"Simulated tumour number {tumour.seed}{chosen}"],
        inputs={
            "Screening": _calendar(life.interval_years) if replays else "not in this model",
            "Therapy": describe_therapy(life.therapy),
            **SideBySide.of(model).inputs(woman),
        },
        warnings=simulation_caveats(model, typical_women=False),
        blocks=[*blocks, _events(life, half=bool(replays))],
        limits=[
            "This is one random tumour, not a typical one, and no prediction for anyone. Its story ends with "
            f"its first metastasis, or after {LONGEST_LIFE_YEARS} years.",
            NO_OVERDIAGNOSIS if replays else _NO_DETECTION.format(model.name),
            *caveats.limits_on(model, *["therapy"] * model.takes_therapy, *["late risk"] * _has_fates(life)),
            caveats.LATENT,
            AS_IF_TRUE,
        ],
        data=lambda: pd.DataFrame(life.story()),
    )


def _has_fates(life: Life) -> bool:
    """Whether any but the first seeding can matter."""
    return life.tumour.model.eliminates or bool(life.tumour.model["dormant_ratio"])


def _answer(life: Life, untreated: Life) -> str:
    screened, seedings = life.tumour.model.takes_screening, life.tumour.seeding_years
    how = f" by {'a screen' if life.screen_detected else 'symptoms'}" * screened
    found = (
        f"This tumour is found{how} at {fixed(life.diameter_mm)} mm, {fixed(life.diagnosis_years)} years "
        "after its first cell."
    )
    if not len(seedings) and screened:
        return f"{found} It would not have spread before symptoms, so surgery cures it, screened or not."
    if not len(seedings):
        return f"{found} It has not spread, so surgery cures it."
    if not len(life.seeded_years):
        margin = _span(seedings[0] - life.diagnosis_years)
        return f"{found} That is {margin} before it would have spread, so surgery is a cure."
    spread = f"It spread {_span(life.diagnosis_years - seedings[0])} before diagnosis"
    if life.metastasis_years == life.diagnosis_years:
        return f"{found} {spread}, and a metastasis is already large enough to be found with it."
    if _has_fates(life):
        return f"{found} {spread}, and left {_left(life)}. {_outcome(life, untreated)}"
    return f"{found} {spread}, and the metastasis is {_when_found(life)}.{_delay(life, untreated)}"


def _left(life: Life) -> str:
    dormant = int(life.tumour.dormant[: len(life.seeded_years)].sum())
    growing = len(life.seeded_years) - dormant
    more = "at least " * (growing == MAX_SEEDINGS and not life.tumour.model.eliminates)
    kinds = {"growing": growing, "dormant": dormant}
    counts = [counted(n, f"{kind} metastasis", plural=f"{kind} metastases") for kind, n in kinds.items() if n]
    return more + " and ".join(counts)


def _outcome(life: Life, untreated: Life) -> str:
    gone, seeded = int((life.eliminated_years <= life.last_years).sum()), len(life.seeded_years)
    otherwise = f"Untreated, a metastasis is {_when_found(untreated)}."
    if gone == seeded:
        return f"Treatment eliminates {'it' if gone == 1 else 'them all'}: a cure. {otherwise}"
    eliminates = life.treated and life.tumour.model.eliminates
    parts = [f"Treatment eliminates {gone or 'none'} before any is found."] * (eliminates and seeded > 1)
    parts += ["Treatment does not eliminate it."] * (eliminates and seeded == 1)
    subject, wakes = "It" if seeded == 1 else "One", life.starts_years[life.first]
    if life.tumour.dormant[life.first] and life.metastasis_years <= LONGEST_LIFE_YEARS:
        subject += f" wakes {_span(wakes - life.diagnosis_years)} after diagnosis, and"
    parts.append(f"{subject} is {_when_found(life)}.")
    return " ".join(parts) + (_delay(life, untreated) if life.first == untreated.first else f" {otherwise}")


def _when_found(life: Life) -> str:
    if life.metastasis_years > LONGEST_LIFE_YEARS:
        return f"still not found {_span(LONGEST_LIFE_YEARS - life.diagnosis_years)} after diagnosis"
    return f"found {_span(life.metastasis_years - life.diagnosis_years)} after diagnosis"


def _delay(life: Life, untreated: Life) -> str:
    delay = life.metastasis_years - untreated.metastasis_years
    return f" Therapy delays it by {_span(delay)}, but is no cure." if 1e-9 < delay < np.inf else ""


def _span(years: float) -> str:
    return f"{fixed(years)} years" if years >= 0.25 else f"{max(round(years * growth.DAYS_PER_YEAR), 2)} days"


def _year(years: float) -> str:
    return f"year {fixed(years)}" if years <= LONGEST_LIFE_YEARS else f"after year {LONGEST_LIFE_YEARS}"


def _calendar(interval_years: float | None) -> str:
    return describe_interval(interval_years).removeprefix("screening ")


def _replayed(life: Life) -> list[Life]:
    """Untreated, from no screening to the most frequent."""
    intervals = sorted({None, 3.0, 2.0, 1.0, life.interval_years}, key=lambda years: -(years or np.inf))
    return [life.tumour.live(interval) for interval in intervals]


def _luck(replays: list[Life], interval_years: float | None) -> str:
    """Why rarer screening cures this tumour when more frequent screening does not, if that is so."""
    for rare, often in combinations(replays, 2):
        lucky = not len(rare.seeded_years) and len(often.seeded_years)
        if lucky and interval_years in (rare.interval_years, often.interval_years):
            return (
                f"By luck, {describe_interval(rare.interval_years)} cures this tumour and "
                f"{describe_interval(often.interval_years)} does not: the rarer calendar happens to have a "
                "screen that sees it just in time. Over many women, more frequent screening cures more."
            )
    return ""


def _replays(life: Life, lives: list[Life]) -> Table:
    def found(lived: Life) -> str:
        if np.isfinite(lived.metastasis_years):
            return _year(lived.metastasis_years)
        return "never: eliminated" if len(lived.seeded_years) else "never: cured"

    model, intervals = life.tumour.model, [one.interval_years for one in lives]
    columns = {
        "Screening": [_calendar(years).capitalize() for years in intervals],
        "Diagnosis": [f"year {fixed(one.diagnosis_years)}, {fixed(one.diameter_mm)} mm" for one in lives],
        "Metastasis, no therapy": [found(one) for one in lives],
    }
    if life.treated:
        treated = (life.tumour.live(years, life.therapy, life.chemotherapy) for years in intervals)
        columns["Metastasis, with therapy"] = [found(one) for one in treated]
    therapy = (
        "; so can treatment, by elimination" if model.eliminates else "; therapy only delays" * model.slows
    )
    caption = f"Years count from onset. Diagnosis before the first seeding cures{therapy}."
    if any(rare.diagnosis_years < often.diagnosis_years - 1e-9 for rare, often in combinations(lives, 2)):
        caption += " A rarer calendar can find one tumour sooner, by the luck of where its screens fall."
    return Table("Delay against cure: the same tumour replayed", columns, caption)


def _fates(life: Life, untreated: Life) -> Table:
    rows, starts, eliminated = shown_metastases(life), life.starts_years, life.eliminated_years

    def kind(index: int) -> str:
        if not life.tumour.dormant[index]:
            return "growing"
        return "dormant" + f"; wakes {_year(starts[index])}" * bool(starts[index] < eliminated[index])

    def fate(lived: Life, index: int) -> str:
        if np.isfinite(gone := lived.eliminated_years[index]):
            return f"eliminated {_year(gone)}"
        return f"found {_year(lived.diagnosis_years + lived.fates.due_years[index])}"

    columns = {
        "Seeded": [_year(life.seeded_years[index]).capitalize() for index in rows],
        "At diagnosis": [kind(index) for index in rows],
        "Untreated": [fate(untreated, index) for index in rows],
    }
    if life.treated:
        columns["Treated"] = [fate(life, index) for index in rows]
    caption = (
        f"Years count from onset; diagnosis is in {_year(life.diagnosis_years)}. Each row goes on as if no "
        "other metastasis had been found."
    )
    return Table("What becomes of each metastasis", columns, caption, folded=len(rows) > 12)


def _events(life: Life, half: bool) -> Table:
    story = life.story()
    columns = {
        "Event": [event.capitalize() for event in story["event"]],
        "Years since onset": [fixed(years) for years in story["years"]],
        "Years from diagnosis": [fixed(years) for years in story["years_from_diagnosis"]],
        "Primary (mm)": [fixed(size, 2) for size in story["primary_mm"]],
    }
    return Table("The timeline in numbers", columns, half=half, folded=len(story["event"]) > 12)
