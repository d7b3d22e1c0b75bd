"""The two-pathway model of colon cancer, with a slider on each rate."""

import math
from typing import Any

import param

from dashboard.forms.form import Group
from dashboard.forms.parameters import Action, LogNumber
from dashboard.page.view import View
from nhmodel.colon import RATES, TABLE_3, TwoPathway, load_rates, simulate_lives
from nhmodel.colon.shipped import RATE_SETS
from nhmodel.colon.simulation import LIVES
from nhmodel.colon.two_pathway import STEM_CELLS, UNIT_MONTHS, rate_names
from nhmodel.report.colon.pathways import QUESTION, pathways_report
from nhmodel.report.colon.wording import PATHWAY_NAMES, capital
from nhmodel.report.parts.report import Report
from nhmodel.stats.parameters import Parameter

MAX_LIVES = 20_000

_VALUES = ("unit_months", "stem_cells", *RATES)


def _slider(rate: Parameter) -> LogNumber:
    lowest = 1e-9 if "mutation" in rate.name else 1e-6 if "damping" in rate.name else 1e-4
    return LogNumber(
        TABLE_3.rates[rate.name],
        bounds=rate.bounds,
        softbounds=(lowest, 1e-4 if rate.name.endswith("mutation_0") else rate.bounds[1]),
        label=rate.label,
        doc=f"{rate.symbol}, per cell and time unit. {rate.meaning}",
    )


_Rates: Any = type("Rates", (View,), {name: _slider(rate) for name, rate in RATES.items()})


class ColonPathwaysView(_Rates):
    question = QUESTION
    how_to_read = (
        "A normal stem cell reaches a tumour by four mutations through chromosomal instability (CIN), or by "
        "five through microsatellite instability (MSI). Cells of the last two stages of each divide and die.",
        "The exact hazard counts a person's first tumour. The paper's approximation counts every tumour that "
        "her cells would ever make, so it is never lower, and is far higher when a few clones grow large.",
        "Try dividing the first CIN mutation rate by 5 and multiplying the second by 5. Incidence hardly "
        "moves, which is why a table of incidence cannot determine either.",
    )
    unlisted = ("simulated",)

    rates = param.Selector(
        objects={label: name for name, label in RATE_SETS.items()},
        label="Start from",
        doc="It sets every slider: to the paper's printed rates, or to a refit to its SEER table.",
    )
    unit_months = param.Number(
        TABLE_3.unit_months,
        bounds=UNIT_MONTHS,
        step=1,
        label="Time unit (months)",
        doc="Assumed. The paper says only '3 months or 6 months or longer'.",
    )
    stem_cells = LogNumber(
        TABLE_3.stem_cells, bounds=STEM_CELLS, label="Stem cells", doc="Assumed. The paper gives no number."
    )
    lives = param.Integer(
        LIVES,
        bounds=(10, MAX_LIVES),
        softbounds=(500, MAX_LIVES),
        step=500,
        label="Lives",
        doc="To simulate.",
    )
    seed = param.Integer(1, bounds=(0, None), label="Seed", doc="The same seed gives the same lives.")
    simulate = Action(label="Simulate lives", doc="Follows each life's cells, at the present rates.")
    simulated = param.Boolean(label="Simulated")

    def controls(self) -> list[Group]:
        return [
            Group("", ["rates", "unit_months", "stem_cells"]),
            *(
                Group(capital(title), rate_names(name), folded=name == "msi")
                for name, title in PATHWAY_NAMES.items()
            ),
            Group("Simulation", ["lives", "seed", "simulate"]),
        ]

    def settle(self) -> None:
        if self.is_new("rates", self.rates):
            model = load_rates(self.rates)
            self.param.update(unit_months=model.unit_months, stem_cells=model.stem_cells, **model.rates)
        if self.is_new("values", [getattr(self, name) for name in (*_VALUES, "lives", "seed")]):
            self.simulated = False  # so that a slider never waits for a simulation

    def report(self) -> Report:
        model = self._model()
        if not self.simulated:
            return pathways_report(model)
        return pathways_report(
            model, self.computed(simulate_lives, model, self.lives, self.seed, label="Simulating")
        )

    def _model(self) -> TwoPathway:
        """A rate that a link has only rounded is not an edit."""
        base = load_rates(self.rates)
        values = {name: getattr(self, name) for name in RATES}
        changed = {name: value for name, value in values.items() if not math.isclose(value, base.rates[name])}
        return base.edited(self.unit_months, self.stem_cells, **changed)

    @param.depends("simulate", watch=True)
    def _simulate(self) -> None:
        self.simulated = True
