"""One outlook in words. Each count is worded once, so that every form shows the same text."""

import math
from functools import lru_cache, partial
from itertools import combinations

from nhmodel.breast.predict.caveats import trials_found_less
from nhmodel.plurals import counted, listed
from nhmodel.report.parts.wording import fixed, shortened, with_interval
from nhmodel.visit.caveats import ignored
from nhmodel.visit.choices import course_left, tells_drugs_apart, with_article
from nhmodel.visit.notation import years_in
from nhmodel.visit.outcomes import Figures
from nhmodel.visit.plans import PlanComparison

Cells = dict[str, list[list[str]]]  # by figure, plan and horizon

_MAIN_YEARS = 10


class Wording:
    """`shown` is the position of the plan that the icons picture, and `plan` that of the one described.

    They differ only if she is pictured stopping. `near` and `far` are the two horizons that sentences give.
    """

    def __init__(self, outlook: PlanComparison, shown: int) -> None:
        self.outlook, self.shown, self.plan = outlook, shown, shown or outlook.featured
        self.cells = worded(outlook.whole)
        self.event = shortened(outlook.model.endpoint.removeprefix("distant ").removeprefix("any "), 20)
        self.names = {
            "metastasis": self.event.capitalize(),
            "other_death": "Other death",
            "neither": f"Alive with no {self.event}",
            "gain": "Gain",
            "fewer": "Fewer metastases" if self.event == "metastasis" else "Fewer events",
            "breast_death": "Breast cancer death",
            "alive": "Alive",
            "survival_gain": "Extra alive",
        }
        self.plans = [
            plan.name.removesuffix(" from today").replace("an aromatase inhibitor", "AI")
            for plan in outlook.plans
        ]
        self.extrapolated = (outlook.horizons > outlook.extrapolated_from).tolist()
        self.horizons = [
            years_text(horizon) + (" (extrapolated)" if beyond else "")
            for horizon, beyond in zip(outlook.horizons, self.extrapolated, strict=True)
        ]
        self.rows = [(plan, at) for at in range(len(self.horizons)) for plan in range(len(self.plans))]
        self.near, self.far = self._near(), len(self.horizons) - 1
        self.unknown = outlook.visit.unknown(outlook.model)
        self.ignored = ignored(outlook.model, outlook.visit)

    @property
    def found_less(self) -> list[str]:
        """What must be said if two plans come to 7–8 and to 10 years in all."""
        outlook = self.outlook
        pairs = combinations([(*outlook.visit.therapy, *plan.episodes) for plan in outlook.plans], 2)
        return [text for pair in pairs if outlook.model.eliminates for text in trials_found_less(*pair)][:1]

    def _near(self) -> int:
        """Where a gain fades, its peak must not be skipped. One that lasts is given at about 10 years."""
        outlook = self.outlook
        if outlook.model.eliminates:
            return int(abs(outlook.horizons - _MAIN_YEARS).argmin())
        peak = int(outlook.at_horizons(outlook.figures)["gain"].estimate[self.plan].argmax())
        return peak if peak < len(outlook.horizons) - 1 else 0

    def women(self) -> str:
        """Whom the figures describe. They are like her only if the model uses all that is known of her."""
        if not self.ignored:
            return "women like her"
        size = self.outlook.visit.patient.diameter_mm
        return f"women of her age with a tumour of {size:g} mm, whatever their {listed(self.ignored, 'or')},"

    def count(self, name: str, plan: int, at: int) -> str:
        """To be read aloud: 'about 6'; or '3 to 21', if her nodes or grade are unknown."""
        count, lower, upper = (part[plan, at] for part in self.outlook.whole[name])
        return f"{fixed(lower, 0)} to {fixed(upper, 0)}" if self.unknown and lower < upper else about(count)

    def years(self, at: int) -> str:
        return years_text(self.outlook.horizons[at])

    def described(self, plan: int) -> str:
        """A plan as it reads after 'with': '5 more years of tamoxifen'."""
        own = self.outlook.plans[plan]
        drug = (
            with_article(own.drugs[0])
            if len(own.drugs) == 1 and tells_drugs_apart(self.outlook.model)
            else ""
        )
        years = years_in(own.episodes)
        if own.name[0].isdigit():
            return own.name if " of " in own.name else f"{own.name} of {drug or 'therapy'}"
        if own.name.startswith("Plan "):
            return f"{own.name.lower()} ({years_text(years) if years < math.inf else 'for life'})"
        if own.name.startswith("Years "):
            return f"{drug or 'therapy'} in {own.name.lower()}"
        return f"{drug or 'therapy'} for life"

    def adherence(self, plan: int) -> str:
        """How many are taken to keep to this plan, if not all."""
        left, years = course_left(self.outlook.visit), years_in(self.outlook.plans[plan].episodes)
        if self.outlook.assumed.takes_all:
            return ""
        if not left:
            return "3 in 4 keep taking the tablets"
        return "9 in 10 keep taking the tablets" + ", and 3 in 4 of those go on past 5 years" * (years > left)


def worded(figures: Figures, decimals: int = 0) -> Cells:
    """Each figure with its range, unless that is one number. Whole women have no decimals."""
    word = _whole_cell if decimals == 0 else partial(_cell, decimals=decimals)
    return {
        name: [list(map(word, *plan)) for plan in zip(*(part.tolist() for part in figure), strict=True)]
        for name, figure in figures.items()
    }


def about(count: int) -> str:
    return f"about {fixed(count, 0)}" if count else "fewer than 1"


def years_text(years: float) -> str:
    return counted(years, "year", ".4g")


def _cell(estimate: float, lower: float, upper: float, decimals: int) -> str:
    one_number = upper - lower < 10**-decimals and round(lower, decimals) == round(upper, decimals)
    return with_interval(estimate, math.nan if one_number else lower, upper, decimals=decimals)


@lru_cache(4096)
def _whole_cell(count: int, lower: int, upper: int) -> str:
    """A count that rounds to 0 is seldom nothing, so it reads 'under 1'."""
    if count:
        return _cell(count, lower, upper, 0)
    return "under 1" if (lower, upper) == (0, 1) else _cell(0, lower, upper, 0).replace("0", "under 1", 1)
