"""Goodness of fit: a cohort's curves under those that the model expects."""

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from nhmodel.breast.assess.assessment import Assessment
from nhmodel.breast.predict import caveats
from nhmodel.report.parts.chart import BLUE, ORANGE, Axis, Chart, Line
from nhmodel.report.parts.content import Block, Table, Text
from nhmodel.report.parts.geometry import shared_y
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.timeline import years_axis
from nhmodel.report.parts.wording import counted, fixed, model_label, with_interval, with_intervals

QUESTION = "Does the model fit this cohort?"

_COLOURS = {"all": BLUE, "on therapy": BLUE, "off therapy": ORANGE}
_FEW = 10  # at risk: the curves of fewer do not set the scale


def assessment_report(assessment: Assessment) -> Report:
    """The overlays, with observed against expected events."""
    model, left_out = assessment.model, [f"{count:,} {why}" for why, count in assessment.left_out.items()]
    grouped = (assessment.events.group != "all").any()
    mismatch = [
        note for note in assessment.notes if model.endpoint != assessment.endpoint and model.endpoint in note
    ]
    assumed = [note for note in assessment.notes if note not in mismatch]
    return Report(
        question=QUESTION,
        answer=finding(assessment),
        labels=[model_label(model), f"Cohort: {assessment.cohort_label}"],
        inputs={"Left out": "; ".join(left_out)} if left_out else {},
        warnings=[*mismatch, *(caveats.model_caveats(model) if model.edited or model.borrowed else ())],
        blocks=[*evidence(assessment), *[Text("What was assumed", items=assumed)] * bool(assumed)],
        limits=[
            caveats.NOT_CAUSAL if grouped else "These curves have no causal reading.",
            "Bands are 95%, for the observed curves. They widen where few women are at risk.",
            "A model fits the cohort that it was fitted to, or simulated from, better than a new one.",
            *caveats.limits_on(model, "late risk", *["therapy"] * model.eliminates),
            *model.limits,
        ],
        data=lambda: assessment.table,
    )


def finding(assessment: Assessment) -> str:
    """The events observed and expected: in all, and where they are the most standard errors apart."""
    events = assessment.events
    worst = events.loc[((events.observed - events.expected).abs() / np.sqrt(events.expected + 1)).idxmax()]
    where = worst.stratum if worst.group == "all" else f"{worst.stratum}, {worst.group}"
    return "Events are weighted by case_weight. " * assessment.weighted + (
        f"Among {counted(assessment.patients, 'patient')}, {events.observed.sum():,} had "
        f"{assessment.endpoint} after diagnosis, and the model expects {events.expected.sum():,.0f}. It fits "
        f"least well in the group {where}, with {worst.observed:,} observed and "
        f"{worst.expected:,.0f} expected."
    )


def evidence(assessment: Assessment) -> list[Block]:
    """For each stratum, its chart beside its counts; and then the events in each."""
    table, endpoint = assessment.table, assessment.endpoint
    last = max(float(table.years.max()), 0.1)
    x, solid = years_axis(np.ceil(last)), table[table.at_risk >= min(_FEW, table.at_risk.max())]
    y = shared_y(x, Axis(f"Free of {endpoint} (%)", (None, 100)), [_lines(solid)])
    step = next(step for step in (0.5, 1, 2.5, 5, 10, 25) if last / step < 6)
    blocks: list[Block] = []
    for stratum, rows in table.groupby("stratum", sort=False):
        shown = rows[np.isclose(rows.years / step, (rows.years / step).round())]
        followup = assessment.model.followup_years
        blocks += [
            Chart(
                f"Observed and expected: {stratum}",
                x,
                y,
                _lines(rows),
                "Observed is the Kaplan–Meier curve" + ("." if assessment.weighted else ", with a 95% band."),
                extrapolated_from=followup,
                half=True,
                height=320,
            ),
            Table(
                f"{stratum}: counts and figures",
                _counts(shown),
                f"Censored and events are totals so far. The percentages are of those free of {endpoint}.",
                half=True,
            ),
        ]
    return [*blocks, _events(assessment)]


def _events(assessment: Assessment) -> Table:
    """The ratio has exact Poisson limits, like a standardised incidence ratio, unless it is weighted."""
    events, endpoint = assessment.events, assessment.endpoint
    grouped, counts = bool((events.group != "all").any()), events.observed.to_numpy()
    limits = np.nan_to_num(gammaincinv([counts, counts + 1], [[0.025], [0.975]]))
    banded = not assessment.weighted
    ratios = np.vstack([counts, limits if banded else limits * np.nan])
    expected = events.expected.where(events.expected > 0).to_numpy()
    columns = {
        "Stratum": events.stratum.tolist(),
        **({"Group": events.group.tolist()} if grouped else {}),
        "Patients": events.patients.tolist(),
        "Observed": events.observed.tolist(),
        "Expected": [fixed(count) for count in events.expected],
        "Observed ÷ expected": with_intervals(ratios / expected, decimals=2),
    }
    captions = ["With 95% Poisson intervals: one that holds 1 is within chance of the model."] * banded
    captions += ["Events are weighted by case_weight."] * (not banded)
    captions += ["A woman counts in each group that she was ever in."] * grouped
    return Table(f"{endpoint[:1].upper()}{endpoint[1:]}, observed and expected", columns, " ".join(captions))


def _lines(rows: pd.DataFrame) -> list[Line]:
    lines = []
    for group, own in rows.groupby("group", sort=False):
        colour, name = _COLOURS[group], "" if group == "all" else f", {group}"
        observed = 100 * own[["observed", "lower", "upper"]].to_numpy().T
        years, tag = own.years.to_numpy(), "observed" if group == "all" else group
        lines += [
            Line(
                f"Observed{name}",
                years,
                *observed,
                colour=colour,
                width=2,
                step=True,
                tag=tag,
                key="Observed",
            ),
            Line(
                f"Expected{name}",
                years,
                100 * own.expected.to_numpy(),
                colour=colour,
                dash="dashed",
                key="Expected by the model",
            ),
        ]
    return lines


def _counts(rows: pd.DataFrame) -> dict[str, list]:
    return {
        "Year": [
            f"{row.years:g}" + f", {row.group.split()[0]}" * (row.group != "all") for row in rows.itertuples()
        ],
        "At risk": rows.at_risk.tolist(),
        "Censored": rows.censored.tolist(),
        "Events": rows.events.tolist(),
        "Observed (%)": [
            with_interval(row.observed, row.lower, row.upper, scale=100) if row.events else "100.0"
            for row in rows.itertuples()
        ],
        "Expected (%)": [fixed(100 * share) for share in rows.expected],
    }
