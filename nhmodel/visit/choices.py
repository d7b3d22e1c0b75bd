"""The plans that she can choose between, and how many women keep to them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.treatment import DRUGS, Episodes
from nhmodel.breast.predict.as_taken import on_drug
from nhmodel.breast.predict.caveats import LONGEST_BREAK_YEARS
from nhmodel.errors import InputError
from nhmodel.plurals import counted
from nhmodel.visit.notation import plan_episodes
from nhmodel.visit.visit import Visit

MAX_PLANS = 4
COURSE_YEARS = 5
TAKES_COURSE, TAKES_EXTENSION = 0.9, 0.75  # assumed, as in the trials that `synthesis` was fitted to

_NEARLY_DONE_YEARS = 0.5  # with no more than this left of her first five years, any plan is an extension


@dataclass(frozen=True)
class Plan:
    """Therapy still to come, as (start, stop) or (start, stop, drug), in years from today."""

    name: str
    episodes: Episodes = ()

    @property
    def drugs(self) -> list[str]:
        return list(dict.fromkeys(episode[2] for episode in self.episodes if len(episode) > 2))


def usual_plans(model: Model, visit: Visit) -> list[str]:
    """Two lengths of her own drug, and five years of the other if the model tells the drugs apart."""
    if not model.eliminates:
        return ["2", "5"] if model.takes_therapy else []
    other = [f"5 {DRUGS[visit.current_drug != DRUGS[1]]}"] if tells_drugs_apart(model) else []
    return [*(("2", "5") if visit.therapy else ("5", "10")), *other]


def tells_drugs_apart(model: Model) -> bool:
    return "inhibitor_share" in model.parameters


def plans_for(model: Model, visit: Visit, plans: Any = None) -> tuple[Plan, ...]:
    """No more therapy, then each distinct plan; by default the `usual_plans`.

    A plan is a number of years, episodes in years from today, or either as text.

    >>> import nhmodel as nh
    >>> visit = Visit(nh.Patient(20, therapy=[(0, 5)]), age_at_diagnosis=60, drug="tamoxifen")
    >>> [plan.name for plan in plans_for(nh.load_model("stockholm"), visit, [1, "1-3 4-6", [(0, None)]])]
    ['Stop now', '1 more year', 'Years 1–3, 4–6 from today', 'For life']
    >>> [plan.name for plan in plans_for(nh.load_model("synthesis"), visit)]
    ['Stop now', '2 more years', '5 more years', '5 years of an aromatase inhibitor']
    """
    if plans is None:
        plans = usual_plans(model, visit)
    if isinstance(plans, str) or not isinstance(plans, Iterable):
        plans = [plans]
    schedules = [each for each in dict.fromkeys(episodes_of(model, visit, plan) for plan in plans) if each]
    if not model.takes_therapy:
        if schedules:
            raise InputError(
                f"The model {model.name} has no therapy effect, so it cannot compare plans. "
                "Use synthesis or a model fitted with therapy dates, or leave the plans out."
            )
        return (Plan("Any therapy"),)
    if len(schedules) > MAX_PLANS:
        raise InputError(f"There are {len(schedules)} plans, but the limit is {MAX_PLANS} at a time.")
    for episodes in schedules:
        if model.eliminates and (gap := longest_break(visit, episodes)) > LONGEST_BREAK_YEARS + 1e-9:
            raise InputError(
                f"A plan has a break or a delay of {counted(12 * gap, 'month', '.3g')}, but no trial tested "
                "one of over 3 months, and the model would wrongly reward it. Give a plan that runs on "
                "from today."
            )
    stop = Plan("Stop now" if visit.on_therapy else "Stay off therapy" if visit.therapy else "No therapy")
    named = [_name(model, visit, each) or f"Plan {count}" for count, each in enumerate(schedules, 1)]
    named = [f"Plan {count}" if named.count(name) > 1 else name for count, name in enumerate(named, 1)]
    return (stop, *map(Plan, named, schedules))


def episodes_of(model: Model, visit: Visit, plan: Any) -> Episodes:
    """A plan's episodes, on her own drug where it names none."""
    return on_drug(plan_episodes(plan), own_drug(model, visit))


def own_drug(model: Model, visit: Visit) -> str | None:
    return visit.current_drug or (DRUGS[0] if tells_drugs_apart(model) else None)


def longest_break(visit: Visit, episodes: Episodes) -> float:
    """The first tablet may wait for chemotherapy to end."""
    ready = max([0, *(stop - visit.years_since_diagnosis for _, stop in visit.patient.chemotherapy)])
    ends = [ready, *(episode[1] for episode in episodes)]
    return max((start - end for (start, *_), end in zip(episodes, ends, strict=False)), default=0)


def course_left(visit: Visit) -> float:
    """The years that remain of her first five."""
    left = COURSE_YEARS - visit.years_of_therapy
    return left if left > _NEARLY_DONE_YEARS else 0


def as_followed(
    visit: Visit, plans: Sequence[Episodes], takes_all: bool
) -> tuple[list[Episodes], np.ndarray]:
    """The schedules that women follow, and the share on each: (plans, schedules).

    As in the trials, 9 in 10 take what is left of the first five years, and 3 in 4 of those go on beyond.
    """
    left = course_left(visit)
    begin = 1 if takes_all or not left else TAKES_COURSE
    go_on = 1 if takes_all else TAKES_EXTENSION
    share: dict[Episodes, np.ndarray] = defaultdict(lambda: np.zeros(len(plans)))
    for row, plan in enumerate(plans):
        followed = ((), 1 - begin), (_first_years(plan, left), begin * (1 - go_on)), (plan, begin * go_on)
        for schedule, women in followed:
            if women:
                share[schedule][row] += women
    return list(share), np.transpose([*share.values()])


def with_article(drug: str) -> str:
    return f"an {drug}" if drug == DRUGS[1] else drug


def _first_years(episodes: Episodes, years: float) -> Episodes:
    kept = []
    for start, stop, *drug in episodes:
        if years > 1e-9:
            kept.append((start, stop if stop - start <= years + 1e-9 else start + years, *drug))
        years -= stop - start
    return tuple(kept)


def _name(model: Model, visit: Visit, episodes: Episodes) -> str:
    """A short name that says what the plan is, or nothing if there is none."""
    (start, stop, *_), *later = episodes
    drugs = Plan("", episodes).drugs
    same = drugs in ([], [own_drug(model, visit)])
    if start == 0 and not later:
        more = "more " if visit.therapy and same else ""
        drug = f" of {with_article(drugs[0])}" if not same or (tells_drugs_apart(model) and not more) else ""
        if stop == math.inf:
            return f"{drugs[0].capitalize()} for life" if drug else "For life"
        return counted(stop, f"{more}year", ".3g") + drug
    if start == 0 and len(drugs) == len(episodes) == 2 and later[0][0] == stop and later[0][1] < math.inf:
        first, second = map(with_article, drugs)
        return f"{counted(stop, 'year', '.3g')} of {first}, then {later[0][1] - stop:.3g} of {second}"
    periods = ", ".join(f"{a:g}–{b:g}" if b < math.inf else f"{a:g} on" for a, b, *_ in episodes)
    return f"Years {periods} from today" if len(periods) <= 14 and same else ""
