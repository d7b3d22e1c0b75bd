"""`nhmodel forecast trial` and `score`: the commands that read a trial."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from nhmodel.cli.forecast.options import (
    METRIC_NAMES,
    Decimal,
    MappingFile,
    Parameters,
    Seed,
    Settings,
    stated_mapping,
    tell,
)
from nhmodel.cli.options.cohort import Encoding
from nhmodel.cli.options.scenario import numbers_from
from nhmodel.cli.output import ReportPath, progress_bar, save_report, say, show
from nhmodel.cli.overwriting import Force, check_outputs
from nhmodel.errors import InputError

if TYPE_CHECKING:
    from nhmodel.forecast.scans import Trial

Links = Annotated[
    list[str] | None, typer.Option("--link", help=f"{METRIC_NAMES}. Repeatable.", show_default="all")
]
ScanFile = Annotated[Path, typer.Argument(help="Columns id, week and size_cm; or day, size_mm and the like.")]
SurvivalFile = Annotated[
    Path | None, typer.Argument(help="Columns id, survival_weeks and died, unless the first file has them.")
]
Landmarks = Annotated[
    list[str] | None, typer.Option(help="Weeks at which to forecast.", show_default="6 12 18 24 36")
]
Windows = Annotated[
    list[str] | None, typer.Option(help="Weeks ahead to score.", show_default="6 12 18 24 36")
]
Problems = Annotated[
    Path | None, typer.Option(help="Write the rows that were left out or flagged here.", dir_okay=False)
]


def trial(
    scans: ScanFile,
    survival: SurvivalFile = None,
    link: Links = None,
    method: Annotated[
        Literal["ipp", "pppd", "sim"], typer.Option(help="IPP, PPP&D or simultaneous.")
    ] = "pppd",
    keep: Annotated[
        str | None, typer.Option(help="Keep this parameter set's population, and fit only the links.")
    ] = None,
    table: Annotated[Literal["links", "parameters", "scores"], typer.Option(help="What to print.")] = "links",
    landmarks: Landmarks = None,
    windows: Windows = None,
    seed: Seed = 0,
    draws: Annotated[int | None, typer.Option(help="For each patient.", show_default="400 to 2,000")] = None,
    spread_prior_sd: Annotated[
        float, typer.Option(help="Of each log spread around the paper's; inf for none.")
    ] = 0.5,
    out: Annotated[
        Path | None, typer.Option(help="Save the fitted parameter set here.", dir_okay=False)
    ] = None,
    problems: Problems = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    mapping: MappingFile = None,
    column_settings: Settings = None,
    report: ReportPath = None,
    force: Force = False,
) -> None:
    """Fit a trial's scans, link size metrics to its survival, and score the forecasts."""
    import nhmodel as nh
    from nhmodel.forecast.estimation import EstimationSettings
    from nhmodel.forecast.metrics import METRICS
    from nhmodel.report.forecast.trial import trial_report

    check_outputs(
        {"parameter set": out, "problem table": problems, "report": report},
        [scans, survival, keep, mapping],
        force,
    )
    settings, kept = (
        EstimationSettings(seed, draws, spread_prior_sd),
        nh.load_parameter_set(keep) if keep else None,
    )
    data = _read(scans, survival, encoding, decimal, mapping, column_settings, problems)
    times = _times(landmarks, windows)
    with progress_bar("Fitting") as progress:
        fit = nh.fit_trial(
            data, link or list(METRICS), method, kept, **times, settings=settings, progress=progress
        )
    described = trial_report(fit)
    say(*described.labels, described.answer, *described.warnings, described.limits[0])
    show({"links": fit.comparison(), "parameters": fit.summary(), "scores": fit.scores}[table])
    if out is not None:
        fit.parameter_set().save(out)
        say(f"Wrote the parameter set {out}.")
    save_report(report, lambda: described)


def score(
    scans: ScanFile,
    survival: SurvivalFile = None,
    parameters: Parameters = "paper",
    link: Links = None,
    landmarks: Landmarks = None,
    windows: Windows = None,
    plug_in: Annotated[
        bool, typer.Option(help="Forecast from each best fit, not from the posterior.")
    ] = False,
    problems: Problems = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    mapping: MappingFile = None,
    column_settings: Settings = None,
    report: ReportPath = None,
    force: Force = False,
) -> None:
    """Score a parameter set's landmark forecasts on a trial, without fitting."""
    import nhmodel as nh
    from nhmodel.report.forecast.scores import scores_report

    check_outputs(
        {"problem table": problems, "report": report}, [scans, survival, parameters, mapping], force
    )
    chosen = nh.load_parameter_set(parameters)
    data = _read(scans, survival, encoding, decimal, mapping, column_settings, problems)
    scores = nh.score_forecasts(chosen, data, link, **_times(landmarks, windows), plug_in=plug_in)
    tell(scores_report(chosen, data, scores), scores, report)


def _read(
    scans: Path,
    survival: Path | None,
    encoding: str | None,
    decimal: Any,
    mapping: Path | None,
    settings: list[str] | None,
    problems: Path | None,
) -> "Trial":
    from nhmodel.forecast.reading import review_trial
    from nhmodel.tables.mapping import describe_questions
    from nhmodel.tables.writing import write_table

    stated = stated_mapping(scans, survival, encoding, mapping, settings)
    review = review_trial(scans, survival, encoding, decimal, stated)
    if (data := review.trial) is None:
        hint = "\nAnswer with --set SETTING=VALUE."
        raise InputError(review.problem or describe_questions(review.proposal.questions) + hint)
    if problems is not None:
        write_table(data.problems, problems)
        say(f"Wrote {problems}.")
    return data


def _times(landmarks: list[str] | None, windows: list[str] | None) -> dict[str, Any]:
    from nhmodel.forecast.landmarks import WEEKS

    return {
        "landmarks": numbers_from(landmarks, "A landmark", WEEKS),
        "windows": numbers_from(windows, "A window", WEEKS),
    }
