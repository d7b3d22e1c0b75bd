"""Two screening programmes on the same women: sizes, interval cancers, lead time, length bias, metastases."""

from dataclasses import replace

import numpy as np

from nhmodel.breast.model import screening
from nhmodel.breast.model.patient import describe_therapy
from nhmodel.breast.predict.caveats import LATENT, untested
from nhmodel.breast.simulate import tumours
from nhmodel.breast.simulate.programmes import (
    HORIZON_YEARS,
    REFERENCE_MM,
    Programme,
    ProgrammeComparison,
    ProgrammeOutcomes,
)
from nhmodel.report.parts.chart import BLUE, GREEN, GREY, ORANGE, PURPLE, Axis, Chart, Line
from nhmodel.report.parts.content import Table
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.timeline import years_axis
from nhmodel.report.parts.wording import fixed, model_label, percent, printed_sum
from nhmodel.report.simulate.growth import DAY_TICKS
from nhmodel.report.simulate.wording import (
    AS_IF_TRUE,
    NO_OVERDIAGNOSIS,
    describe_interval,
    simulation_caveats,
)
from nhmodel.stats.monte_carlo import Summary

QUESTION = "What does one screening programme change against another?"

# Each measure's wording, and the factor and decimals that it is shown with.
MEASURES = {
    "mean_diameter_mm": ("Mean diameter at diagnosis (mm)", 1, 1),
    "over_20_mm": ("Larger than 20 mm (%)", 100, 1),
    "screen_detected": ("Found by a screen (%)", 100, 1),
    "interval_cancers": ("Interval cancers, of attenders' cancers (%)", 100, 1),
    "mean_lead_years": ("Mean lead time, all women (years)", 1, 2),
    "mean_lead_years_if_screen_detected": ("Mean lead time, found by a screen (years)", 1, 2),
    "doubling_days_if_screen_detected": ("Doubling time, found by a screen (days)", 1, 0),
    "doubling_days_if_symptomatic": ("Doubling time, found by symptoms (days)", 1, 0),
    "seeded": ("Metastasis seeded by diagnosis (%)", 100, 2),
    "free_10_years_from_diagnosis": ("Metastasis-free 10 years from diagnosis (%)", 100, 2),
    "free_10_years_from_common_origin": ("Metastasis-free 10 years from the common origin (%)", 100, 2),
}
ASSUMED = (
    "Assumed: the programmes have run for as long as any tumour has grown, with no age limits, and a woman "
    "who skips one invitation is no likelier to skip the next."
)

_YEARS = np.linspace(0, 15, 61)
_SIZE_EDGES = np.arange(0, 62.5, 2.5)
_DAY_EDGES = np.geomspace(10, 3000, 26)


def programmes_report(comparison: ProgrammeComparison) -> Report:
    model, measures = comparison.model, comparison.measures()
    sides = {"A": (comparison.a, BLUE), "B": (comparison.b, ORANGE)}
    inputs = {f"Programme {name}": _describe(comparison, one.programme) for name, (one, _) in sides.items()}
    screened = "A" if comparison.b.programme.interval_years is None else "B"
    woman = replace(tumours.typical_patient(model), therapy=comparison.therapy)
    return Report(
        question=QUESTION,
        answer=f"{_answer(comparison, measures)}\n{untested(model, woman)}".rstrip(),
        labels=[
            model_label(model),
            f"{comparison.women:,} simulated women with cancer, seed {comparison.seed}",
        ],
        inputs=inputs | {"Therapy": describe_therapy(comparison.therapy)},
        warnings=[NO_OVERDIAGNOSIS, *simulation_caveats(model)],
        blocks=[
            *_metastasis_charts(comparison, sides),
            _sizes(sides),
            _length_bias(sides[screened][0], f"Length bias in programme {screened}"),
            _table(measures),
        ],
        limits=[ASSUMED, f"± is one Monte Carlo standard error. {AS_IF_TRUE}", LATENT],
        data=lambda: comparison.summary().reset_index(),
    )


def _with_error(summary: Summary, factor: float = 100, decimals: int = 1) -> str:
    if np.isnan(summary.value):
        return "–"
    return f"{fixed(factor * summary.value, decimals)} ± {fixed(factor * summary.error, decimals)}"


def _difference(whole: Summary, part: Summary, exact: Summary, factor: float = 100, decimals: int = 1) -> str:
    """`exact` is whole − part. It is shown as the difference of the two as they are printed."""
    printed = printed_sum(factor * whole.value, -factor * part.value, decimals=decimals)
    return (
        "–" if np.isnan(printed) else f"{fixed(printed, decimals)} ± {fixed(factor * exact.error, decimals)}"
    )


def _length_bias(outcomes: ProgrammeOutcomes, title: str) -> Chart:
    groups = {
        "Found by a screen": (outcomes.screen_detected, GREEN),
        "Interval cancers": (outcomes.interval_cancer, PURPLE),
        "Symptoms, not screened last time": (~outcomes.screen_detected & ~outcomes.interval_cancer, GREY),
    }
    lines = [
        _histogram(label, outcomes.doubling_days[rows], _DAY_EDGES, colour)
        for label, (rows, colour) in groups.items()
        if rows.any()
    ]
    return Chart(
        title,
        Axis("Doubling time (days, log scale)", (10, 3000), log=True, ticks=DAY_TICKS),
        Axis("Share of each group (%)", (0, None)),
        lines,
        caption="A slow tumour waits through more screens, so screens catch slow ones and leave fast ones.",
        half=True,
        height=260,
    )


def _describe(comparison: ProgrammeComparison, programme: Programme) -> str:
    if programme.interval_years is None:
        return describe_interval(None)
    values = programme.applied_to(tumours.typical_values(comparison.model))
    return (
        f"{describe_interval(programme.interval_years)}, {percent(programme.attendance, 0)} attendance, "
        f"{percent(screening.sensitivity(values, REFERENCE_MM).item(), 0)} sensitivity at {REFERENCE_MM:g} mm"
    )


def _answer(comparison: ProgrammeComparison, measures: dict[str, tuple[Summary, Summary, Summary]]) -> str:
    if not (comparison.a.lead_years != comparison.b.lead_years).any():
        return "The two programmes find every tumour on the same day, so nothing differs."
    size, seeded = measures["mean_diameter_mm"], measures["seeded"]
    apparent, real = (
        measures[f"free_10_years_from_{origin}"][2] for origin in ("diagnosis", "common_origin")
    )
    return (
        f"Under B, tumours average {fixed(size[1].value)} mm against {fixed(size[0].value)} mm under A, and "
        f"{percent(seeded[1].value)} have spread against {percent(seeded[0].value)}.\n"
        f"Counted from diagnosis, B's gain over A in the share free of metastasis at {HORIZON_YEARS} years "
        f"is {_with_error(apparent)} points. "
        f"Counted from a common origin, the day on which symptoms would have come, the gain is "
        f"{_with_error(real)}; the other {_difference(apparent, real, apparent - real)} is lead-time bias."
    )


def _metastasis_charts(
    comparison: ProgrammeComparison, sides: dict[str, tuple[ProgrammeOutcomes, str]]
) -> list[Chart]:
    def line(name: str, common_origin: bool) -> Line:
        outcomes, colour = sides[name]
        free = outcomes.metastasis_free(_YEARS, common_origin)
        error = np.sqrt(free * (1 - free) / comparison.women)
        band = 100 * (free - error), 100 * (free + error)
        return Line(f"Programme {name}", _YEARS, 100 * free, *band, colour=colour, tag=name)

    own, common = ([line(name, origin) for name in sides] for origin in (False, True))
    biased = [
        replace(
            one,
            label=f"{one.label}, from diagnosis",
            lower=None,
            upper=None,
            tag="",
            dash="dashed",
            width=1.5,
            key="Counted from diagnosis",
        )
        for one, (outcomes, _) in zip(own, sides.values(), strict=True)
        if outcomes.screen_detected.any()
    ]
    y = Axis("Free of metastasis (%)", (np.floor(min(one.lower[-1] for one in own + common)), 100))
    return [
        Chart(
            "Counted from diagnosis",
            years_axis(_YEARS[-1]),
            y,
            own,
            caption="An earlier diagnosis starts the clock earlier, which looks like a gain even when the "
            "metastasis comes on the same day.",
            extrapolated_from=comparison.model.followup_years,
            half=True,
            height=280,
        ),
        Chart(
            "Counted from a common origin",
            Axis("Years since symptoms were due", (0, _YEARS[-1])),
            y,
            common + biased,
            caption="Each woman's clock starts on the same day in both programmes, so the gap between the "
            "solid curves is real. The rest, up to the dashed curve, is lead-time bias. Bands are ± one "
            "Monte Carlo standard error.",
            extrapolated_from=comparison.model.followup_years,
            half=True,
            height=280,
        ),
    ]


def _sizes(sides: dict[str, tuple[ProgrammeOutcomes, str]]) -> Chart:
    return Chart(
        "Size at diagnosis",
        Axis("Diameter (mm)", (0, _SIZE_EDGES[-1])),
        Axis("Share of women (%)", (0, None)),
        [
            _histogram(f"Programme {name}", one.diameter_mm, _SIZE_EDGES, colour)
            for name, (one, colour) in sides.items()
        ],
        caption="In steps of 2.5 mm; the few tumours past 60 mm are not drawn.",
        half=True,
        height=260,
    )


def _histogram(label: str, draws: np.ndarray, edges: np.ndarray, colour: str) -> Line:
    shares = 100 * np.histogram(draws, edges)[0] / len(draws)
    return Line(label, edges, np.append(shares, shares[-1]), colour=colour, step=True, key=label)


def _table(measures: dict[str, tuple[Summary, Summary, Summary]]) -> Table:
    columns = {
        heading: [_with_error(measures[name][side], *shown) for name, (_, *shown) in MEASURES.items()]
        for side, heading in enumerate("AB")
    }
    columns["B − A"] = []
    for name, (_, factor, decimals) in MEASURES.items():
        a, b, difference = measures[name]
        columns["B − A"].append(_difference(b, a, difference, factor, decimals))
    return Table(
        "The two programmes, ± Monte Carlo standard error",
        {"Measure": [label for label, *_ in MEASURES.values()], **columns},
        caption="An interval cancer gives symptoms after a negative screen, before the next invitation. "
        "Doubling times are geometric means. The women are the same, so a difference is more precise than "
        "two separate groups would give.",
    )
