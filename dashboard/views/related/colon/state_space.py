"""The estimation method of Tan & Yan (2010), run from several starts."""

import param

from dashboard.forms.form import Group
from dashboard.page.view import View
from nhmodel.colon.state_space import COUNTS, SPREADS, Procedure, run_state_space, shipped_state_space
from nhmodel.colon.two_pathway import TABLE_3, UNIT_MONTHS
from nhmodel.report.colon.state_space import QUESTION, state_space_report
from nhmodel.report.parts.report import Report

_USUAL = Procedure()


class ColonStateSpaceView(View):
    question = QUESTION
    how_to_read = (
        "The paper estimates its 19 rates from 18 counts by a state-space method, and reports small standard "
        "errors. Here the method runs on the paper's table from its printed rates, and from two other starts "
        "that fit the table equally well.",
        "If the lines of different colours stay apart, the result is the starting point and not the data. "
        "An effective sample size of 1 means that a single simulated life takes all the weight.",
    )

    spread = param.Number(
        _USUAL.spread,
        bounds=SPREADS,
        step=0.5,
        label="Factor between starts",
        doc="The other starts move the first two CIN mutation rates by this factor, one up and one down.",
    )
    unit_months = param.Number(
        _USUAL.start.unit_months,
        bounds=UNIT_MONTHS,
        step=1,
        label="Time unit (months)",
        doc="Assumed. Six months brings the printed rates closest to the paper's predictions.",
    )
    widened = param.Boolean(
        _USUAL.widened, label="Widened bounds", doc="Three of the paper's printed rates break its own bounds."
    )
    paths = param.Integer(
        _USUAL.paths,
        bounds=COUNTS["paths"],
        softbounds=(100, COUNTS["paths"][1]),
        step=100,
        label="Paths",
        doc="Lives simulated in each iteration, of which one is drawn.",
    )
    iterations = param.Integer(
        _USUAL.iterations,
        bounds=COUNTS["iterations"],
        softbounds=(1, 40),
        label="Iterations",
        doc="Of each run.",
    )
    repeats = param.Integer(
        _USUAL.repeats,
        bounds=COUNTS["repeats"],
        softbounds=(2, 10),
        label="Runs from each start",
        doc="The paper reports the mean and standard deviation of such runs.",
    )
    seed = param.Integer(_USUAL.seed, bounds=(0, None), label="Seed", doc="It fixes the random draws.")

    def controls(self) -> list[Group]:
        return [
            Group("Starts", ["spread", "unit_months", "widened"]),
            Group("Runs", ["paths", "iterations", "repeats", "seed"]),
        ]

    def report(self) -> Report:
        start = TABLE_3.edited(float(self.unit_months))
        procedure = Procedure(
            start, float(self.spread), self.paths, self.iterations, self.repeats, self.widened, self.seed
        )
        if procedure == _USUAL:
            return state_space_report(shipped_state_space())
        long = procedure.lives > _USUAL.lives
        return state_space_report(
            self.computed(run_state_space, procedure, label="Running", long=long, shared=True)
        )
