"""`nhmodel forecast simulate` and `study`: the commands that need no data."""

from typing import Annotated, Any, Literal

import typer

from nhmodel.cli.forecast.options import METRIC_NAMES, Parameters, Seed, tell
from nhmodel.cli.options.replicates import Checkpoint, Scheduler, Workers
from nhmodel.cli.options.scenario import numbers_from
from nhmodel.cli.output import ReportPath, progress_bar, say, show
from nhmodel.cli.overwriting import Force, check_outputs


def simulate(
    parameters: Parameters = "paper",
    link: Annotated[
        str | None,
        typer.Option(help=f"The metric that drives deaths: {METRIC_NAMES}.", show_default="the set's first"),
    ] = None,
    patients: Annotated[int, typer.Option(help="How many, up to 5,000.")] = 300,
    seed: Seed = 1,
) -> None:
    """Print a synthetic trial, as the other commands read it."""
    import nhmodel as nh
    from nhmodel.report.forecast.patient import forecast_labels

    chosen = nh.load_parameter_set(parameters)
    data = nh.simulate_trial(chosen, patients, link, seed)
    say(f"Trial: {data.label}", *forecast_labels(chosen, chosen.link(link)))
    show(data.to_frame())


def study(
    part: Annotated[
        Literal["metrics", "hazards", "forecasts"], typer.Argument(help="Of the paper's three.")
    ] = "metrics",
    parameters: Parameters = "paper",
    cohorts: Annotated[int, typer.Option(help="Replicates.")] = 10,
    patients: Annotated[int, typer.Option(help="In each cohort.")] = 1000,
    seed: Seed = 1,
    method: Annotated[
        list[str] | None,
        typer.Option(help="For hazards: ipp, pppd or sim. Repeatable.", show_default="ipp and pppd"),
    ] = None,
    weeks: Annotated[list[str] | None, typer.Option(help="Lengths of follow-up, such as '6 12 96'.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
    report: ReportPath = None,
    force: Force = False,
) -> None:
    """Rerun the paper's simulation study, beside its figures."""
    import nhmodel as nh
    from nhmodel.report.forecast.study import study_report

    check_outputs({"report": report, "checkpoint": checkpoint}, [parameters], force)
    design: Any = (
        cohorts,
        patients,
        seed,
        method or ("ipp", "pppd"),
        numbers_from(weeks, "A week", ()) or None,
    )
    runner: Any = {"workers": workers, "scheduler": scheduler, "checkpoint": checkpoint}
    with progress_bar("Simulating") as progress:
        result = nh.run_forecast_study(
            part, nh.load_parameter_set(parameters), *design, progress=progress, **runner
        )
    tell(study_report(result), result.table, report)
