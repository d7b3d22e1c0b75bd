"""What a fit's covariates do: the joint test of each term, and the curve of each that is not straight."""

import numpy as np

from nhmodel.breast.fit.derived import covariate_effect, wald_tests
from nhmodel.breast.model.covariates import Target
from nhmodel.breast.model.model import Model
from nhmodel.report.parts.chart import GREY, Axis, Chart, Line
from nhmodel.report.parts.content import Block, Table
from nhmodel.report.parts.wording import fixed

MULTIPLIED: dict[Target, str] = {
    "seeding": "the number of metastases seeded",
    "growth": "the speed of growth",
    "sensitivity": "the odds that a screen finds a tumour",
    "therapy": "the slowing on therapy",
    "dormancy": "the dormant metastases for each growing one",
}
_TICKS = (0.01, 0.03, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 100)
_WIDEST = 100  # ratio on a chart's axis


def effects(model: Model) -> list[Block]:
    tests, blocks = wald_tests(model), list[Block]()
    if (tests.df > 1).any():
        columns = {
            "Term": tests.index.tolist(),
            "Wald χ²": [fixed(value, 2) for value in tests.statistic],
            "Degrees of freedom": tests.df.tolist(),
            "p-value": list(map(p_text, tests.p_value)),
        }
        blocks.append(Table("Each term as a whole", columns, "A test that all of its coefficients are 0."))
    curved = dict.fromkeys(
        (covariate.target, column)
        for covariate in model.covariates
        for factor in covariate.factors
        for column in factor.columns
        if factor.level is None and factor.name.strip("`") != column
    )
    return [*blocks, *(_curve(model, target, column) for target, column in curved)]


def ratios_caption(model: Model) -> str:
    """What the coefficients and ratios of this model's covariates mean; nothing if it has none."""
    if not model.covariates:
        return ""
    targets = dict.fromkeys(covariate.target for covariate in model.covariates)
    references = [
        *(f"{item.column} = {item.levels[0]}" for item in model.inputs if item.levels),
        *dict.fromkeys(
            f"{each.group} at its mean" if each.in_basis else f"{each.term} = {each.centre:g}"
            for each in model.covariates
            if each.centre or each.needs == [(each.column, None)]
        ),
    ]
    return (
        "A covariate's estimate is the log of its ratio, which is not a hazard ratio. For each unit of the "
        f"covariate, the ratio multiplies {', or '.join(MULTIPLIED[target] for target in targets)}. "
        f"The other parameters describe a woman with {', '.join(references)}."
    )


def p_text(value: float) -> str:
    return "< 0.001" if value < 0.001 else fixed(value, 3)


def _curve(model: Model, target: Target, column: str) -> Chart:
    item, table = (
        next(each for each in model.inputs if each.column == column),
        covariate_effect(model, column),
    )
    rows = table[table.target == target]
    x, ratios = rows.value.to_numpy(float), rows[["ratio", "lower", "upper"]].to_numpy().T
    low, high = np.clip([np.nanmin(ratios), np.nanmax(ratios)], 1 / _WIDEST, _WIDEST)
    low, high = min(low, 0.5), max(high, 2)
    ticks = {tick: f"{tick:g}" for tick in _TICKS if low <= tick <= high}
    return Chart(
        f"{item.label}, on {target}",
        Axis(item.label),
        Axis(f"Ratio to {column} = {item.typical:g}", (low, high), log=True, ticks=ticks),
        [
            Line("No effect", x[[0, -1]], [1, 1], colour=GREY, dash="dotted", width=1),
            Line("Ratio", x, *ratios),
        ],
        f"It multiplies {MULTIPLIED[target]}. The band is 95%, and other covariates are at typical values.",
        half=True,
        height=280,
    )
