"""`nhmodel trials`: the rate ratios that a model implies, beside the trials'."""

from typing import Annotated, Literal

import typer

from nhmodel.cli.options import scenario as options
from nhmodel.cli.output import ReportPath, command_app, save_report, say, show
from nhmodel.cli.overwriting import Force, check_outputs

app = command_app()


@app.command()
def trials(
    model: options.ModelName = "stockholm",
    carryover: options.Carryover = None,
    carryover_slowing: Annotated[
        float | None, typer.Option(help="The strength of carryover; turns it on.", show_default="the model's")
    ] = None,
    table: Annotated[
        Literal["recurrence", "mortality", "late"],
        typer.Option(help="Rate ratios of recurrence; of breast cancer death; or risks in years 5–20."),
    ] = "recurrence",
    report: ReportPath = None,
    force: Force = False,
) -> None:
    """Does the model agree with the trials? Rate ratios by period, beside all 20 results."""
    from nhmodel.breast.model.file import load_model
    from nhmodel.breast.predict.caveats import check_carryover_strength
    from nhmodel.report.trials.comparison import trials_report
    from nhmodel.trials.comparison import compare_trials

    check_outputs({"report": report}, [model], force)
    loaded = load_model(model)
    if carryover_slowing is not None:
        loaded = check_carryover_strength(loaded.edit(carryover_slowing=carryover_slowing))
        carryover = carryover is not False
    comparison = compare_trials(loaded, carryover)
    page = trials_report(comparison)
    say(*page.labels, *(f"{name}: {text}" for name, text in page.inputs.items()), page.answer, *page.warnings)
    if table == "recurrence":
        say("--table mortality gives the mortality ratios.")
    show(getattr(comparison, {"recurrence": "table", "late": "late_risks"}.get(table, table)))
    save_report(report, lambda: page)
