"""The two lessons on simulated cohorts: immortal-time bias, and a fit whose truth is hidden."""

from functools import lru_cache

import numpy as np

from nhmodel.breast.model import screening
from nhmodel.breast.model.file import load_model
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient
from nhmodel.breast.predict import caveats
from nhmodel.breast.predict.curves import curves
from nhmodel.breast.studies.hidden_truth import HiddenTruth
from nhmodel.breast.studies.immortal_time import YEARS, useless_therapy
from nhmodel.report.lessons.course import address, guided
from nhmodel.report.parts.chart import BLUE, ORANGE, Axis, Chart, Line
from nhmodel.report.parts.content import Table
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.timeline import years_axis
from nhmodel.report.parts.wording import cell, fixed, model_label, with_interval
from nhmodel.stats.delta import Interval, interval

_METHODS = {
    "ordinary": ("Ordinary Kaplan–Meier", "Ever treated", "Never treated"),
    "extended": ("Extended Kaplan–Meier", "Started by then", "Not started by then"),
}
_SIZES_MM = np.linspace(0.5, 25, 50)
_PATIENT = Patient(20, (1, 3, 5))


@lru_cache(32)
def immortal_time_lesson(mean_wait_years: float = 2) -> Report:
    model = load_model("cahres")
    result = useless_therapy(model, mean_wait_years)
    shown = {key: 100 * np.array(curve) for key, curve in result.curves.items()}  # estimate, lower, upper
    y = Axis("Free of metastasis (%)", (5 * np.floor(np.min(list(shown.values())) / 5), 100))
    charts, rows = [], []
    for method, (title, *names) in _METHODS.items():
        lines = [
            Line(name, YEARS, *shown[method, treated], colour=colour, step=True, key=name)
            for name, treated, colour in zip(names, (True, False), (BLUE, ORANGE), strict=True)
        ]
        charts.append(Chart(title, years_axis(YEARS[-1]), y, lines, half=True))
        ends = (shown[method, treated][:, -1] for treated in (True, False))
        shares = (with_interval(estimate, lower, upper, "%") for estimate, lower, upper in ends)
        rows.append((title, *shares, fixed(100 * result.gap(method))))
    return Report(
        question="Can a therapy that does nothing seem to prevent metastases?",
        answer=f"This simulated therapy has no effect. By ordinary Kaplan–Meier, "
        f"{fixed(shown['ordinary', True][0, -1])}% of the treated are free of metastasis at year 10, "
        f"against {fixed(shown['ordinary', False][0, -1])}% of the untreated: a gap of "
        f"{fixed(100 * result.gap('ordinary'))} points. By extended Kaplan–Meier the gap is "
        f"{fixed(100 * result.gap('extended'))} points, which is chance.",
        labels=[
            model_label(model),
            f"Synthetic cohort: {result.women:,} unscreened women, free at diagnosis",
        ],
        inputs={"Therapy": f"offered to a random half, after a wait of {mean_wait_years:g} years on average"},
        blocks=guided(
            "immortal-time",
            [
                *charts,
                Table(
                    "Free of metastasis at year 10, with 95% intervals",
                    dict(
                        zip(
                            ("Method", "Treated", "Untreated", "Gap (points)"),
                            zip(*rows, strict=True),
                            strict=True,
                        )
                    ),
                ),
            ],
            "To be treated at all, a woman must stay free of metastasis until her turn comes. The "
            "ordinary curves credit that wait to therapy, and hand every early metastasis to the "
            "untreated. The extended curves count her as untreated until the day that she starts.",
            [
                "Set the wait to 0, then to 5 years. What happens to each gap?",
                "Why is comparing women who completed ten years of therapy with the rest the same mistake?",
            ],
            ("Extended curves in a cohort", address("goodness-of-fit")),
        ),
        limits=[
            "The extended curves remove immortal-time bias, but not confounding. Here therapy is given at "
            "random; in a registry it is not, and the gap has no causal reading."
        ],
        data=result.table,
    )


def hidden_truth_lesson(result: HiddenTruth, reveal: bool = False) -> Report:
    """Until `reveal`, no part of the report holds a true value."""
    cohort, estimates = result.cohort, result.estimates
    shown = estimates if reveal else estimates.drop(columns=["truth", "covered"])
    declared = result.fitted.declared
    columns = {
        "Parameter": [f"{declared[name].label} ({declared[name].symbol})" for name in estimates.index],
        "Estimate": estimates.estimate.tolist(),
        "95% interval": [
            f"{cell(low)} to {cell(high)}" for low, high in zip(estimates.lower, estimates.upper, strict=True)
        ],
    }
    ending = "The truth is hidden. How many of the six intervals do you expect to hold it?"
    if reveal:
        columns |= {"Truth": estimates.truth.tolist(), "In the interval": estimates.covered.tolist()}
        ending = f"The truth lies in {estimates.covered.sum()} of the 6 intervals; in the long run, 19 in 20."
    fitted, truth = _predictions(result.fitted), _predictions(result.truth) if reveal else None

    def chart(index: int, title: str, x: Axis, at: np.ndarray, y: Axis) -> Chart:
        lines = [Line("Fit", at, *(100 * np.array(fitted[index])), key="Fit, with its 95% interval")]
        if truth is not None:
            lines.append(
                Line("Truth", at, 100 * truth[index].estimate, colour=ORANGE, dash="dashed", key="Truth")
            )
        return Chart(title, x, y, lines, half=True, height=280)

    return Report(
        question="Can a fit find values that nobody can observe?",
        answer=f"From the sizes, screens and {cohort.metastasis.sum():,} metastases of {len(cohort):,} "
        f"simulated women, the fit estimates six parameters of growth, detection and seeding. {ending}",
        labels=[f"Model: {result.fitted.status}", cohort.label],
        blocks=guided(
            "hidden-truth",
            [
                Table("The estimates", columns),
                chart(
                    0,
                    "Screening sensitivity",
                    Axis("Diameter (mm)", (0, 25)),
                    _SIZES_MM,
                    Axis("Found by one screen (%)", (0, 100)),
                ),
                chart(
                    1,
                    "A 20 mm interval cancer",
                    years_axis(YEARS[-1]),
                    YEARS,
                    Axis("Free of metastasis (%)", (None, 100)),
                ),
            ],
            "Nobody saw these tumours grow. But sizes after a negative screen tell how fast they grow, "
            "sizes at screening tell what a screen can see, and metastases tell how often they seed. A "
            "simulated cohort has a known truth, so the method can be checked; a real one cannot.",
            [
                "Guess, then reveal the truth. Try other cohorts until an interval misses.",
                "Use four times as many patients. By how much do the intervals shrink?",
            ],
            ("The same experiment on 300 cohorts", address("studies", study="recovery")),
        ),
        limits=[
            "The cohort comes from the model itself, so this checks the fit, and not whether the model is "
            "true.",
            caveats.INTERVALS,
        ],
        data=lambda: shown.rename_axis("parameter").reset_index(),
    )


def _predictions(model: Model) -> tuple[Interval, Interval]:
    sensitivity = screening.sensitivity(model.values(None, model.stack), _SIZES_MM)[:, 0]
    return interval(sensitivity, "logit"), interval(curves(model, [_PATIENT]).survival(YEARS)[:, 0], "logit")
