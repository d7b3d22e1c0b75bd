"""The further analyses of a fit: their controls, and the results so far."""

from dataclasses import replace

import param

from dashboard.forms.parameters import Action, menu
from dashboard.inputs.cohort import CohortView
from dashboard.state.workspace import Workspace
from nhmodel.breast.fit.intervals import FEWEST_REPLICATES
from nhmodel.breast.fit.result import Fit
from nhmodel.breast.model.notation import parse_numbers
from nhmodel.errors import InputError
from nhmodel.report.fit.analyses import TITLES, Analysis, Request, analyse

SETTINGS = {"replicates": "bootstrap", "powers": "k", "stratum_column": "strata", "cut_years": "followup"}


class AnalysesView(CohortView):
    analysis = param.Selector(
        objects={title: kind for kind, title in TITLES.items()},
        label="Analysis",
        doc="Each refits the cohort several times, and joins the report.",
    )
    replicates = param.Integer(
        200, bounds=(FEWEST_REPLICATES, 2000), softbounds=(50, 1000), step=50, label="Replicates"
    )
    powers = param.String("1 2 3 4 5 6 7 8", label="Values of k")
    stratum_column = menu(label="Split by", doc="Numbers are cut at their tertiles.")
    cut_years = param.String("5 7.5 10", label="Lengths of follow-up (years)")
    analyse_now = Action(label="Run the analysis", precedence=1)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.analyses: dict[str, tuple[Request, Analysis]] = {}  # of the last fit that was kept

    def hidden(self) -> set[str]:
        return super().hidden() | {name for name, kind in SETTINGS.items() if kind != self.analysis}

    def add_analysis(self, result: Fit) -> list[str]:
        """Run the one that was asked for. If it is cancelled or refused, a warning says so."""
        try:
            request = self._requested()
            done = self.on_press("analyse_now", analyse, result, request, label=TITLES[request.kind])
        except InputError as error:
            if self.pressed == "analyse_now":
                self.outcomes[self.pressed] = error
            return [f"The analysis gave no result. {error}"] if "analyse_now" in self.outcomes else []
        if done is not None:
            self.analyses.pop(request.kind, None)
            self.analyses[request.kind] = request, done
        return []

    def _requested(self) -> Request:
        request = Request(self.analysis, self.replicates, column=self.stratum_column, workers=1)
        if self.analysis == "k":
            return replace(request, powers=parse_numbers(self.powers, "A value of k"))
        if self.analysis == "followup":
            return replace(request, years=parse_numbers(self.cut_years, "A length of follow-up"))
        return request
