"""`nhmodel validate`: score models on a cohort."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

from nhmodel.cli.options.bundle import BaselineBy, BundlePath, check_baseline, save_bundle
from nhmodel.cli.options.cohort import Encoding, MappingFile
from nhmodel.cli.options.validation import CohortOrGbsg2, Endpoint, cohort_or_gbsg2
from nhmodel.cli.output import ReportPath, command_app, progress_bar, save_report, say, show
from nhmodel.cli.overwriting import Force, check_outputs
from nhmodel.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from nhmodel.validation.pooling import PooledValidation
    from nhmodel.validation.result import Validation

TableName = Literal[
    "scores", "parts", "differences", "over-time", "calibration", "calibration-curve", "decision", "groups",
    "curves", "at-risk", "models", "pooled",
]  # fmt: skip

app = command_app()


@app.command()
def validate(
    files: CohortOrGbsg2 = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="oxford, npi, cts5, predict, stockholm, cahres, metabric, synthesis, a model file or an "
            "Oxford refit. Repeatable.",
            show_default="all that fit the cohort's columns",
        ),
    ] = None,
    years: Annotated[float, typer.Option(help="The year after diagnosis to score at.")] = 5,
    given_years: Annotated[float, typer.Option(help="Score only those free of the event at this year.")] = 0,
    assume_therapy: Annotated[
        str | None,
        typer.Option(
            help="The schedule planned for the treated, such as 0-5 or none; for everyone, if the cohort "
            "does not say who was treated."
        ),
    ] = None,
    predictions: Annotated[
        list[str] | None,
        typer.Option(
            help="A column of your own predictions: COLUMN for a risk from 0 to 1, or percent:COLUMN, "
            "survival:COLUMN or score:COLUMN. Repeatable."
        ),
    ] = None,
    competing_death: Annotated[
        bool,
        typer.Option("--competing-death", help="Score the risk before death, from death_years and death."),
    ] = False,
    since_2000: Annotated[
        bool | None,
        typer.Option("--since-2000/--before-2000", help="When all were diagnosed, if no column says so."),
    ] = None,
    also: Annotated[
        list[Path] | None,
        typer.Option(
            help="A further cohort to pool with: gbsg2, or a table that needs no mapping. Repeatable."
        ),
    ] = None,
    by: Annotated[str | None, typer.Option(help="Split by this column, such as a centre, and pool.")] = None,
    recalibrate: Annotated[
        str | None,
        typer.Option(help="The scored model to write to --out, recalibrated.", show_default="the only one"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the model, recalibrated to this cohort, here.", dir_okay=False)
    ] = None,
    table: Annotated[
        TableName | None,
        typer.Option(
            help=f"What to print: {', '.join(get_args(TableName))}. "
            "parts has every model's scores in each set of women.",
            metavar="<str>",
            show_default="scores, or pooled",
        ),
    ] = None,
    endpoint: Endpoint = None,
    mapping: MappingFile = None,
    encoding: Encoding = None,
    report: ReportPath = None,
    bundle: BundlePath = None,
    baseline_by: BaselineBy = None,
    force: Force = False,
) -> None:
    """Score models on one cohort or several: ranking, calibration, decision curves and risk groups."""
    import nhmodel as nh
    from nhmodel.breast.model.notation import parse_therapy
    from nhmodel.validation.predictors import named_predictors
    from nhmodel.validation.recalibration import chosen

    pooling = bool(also or by)
    for refused, why in (
        (recalibrate and not out, "--recalibrate writes a model file. Name it with --out."),
        (out and pooling, "--out recalibrates to one cohort. Leave out --also and --by."),
        (table == "pooled" and not pooling, "--table pooled needs several cohorts. Give --also or --by."),
    ):
        if refused:
            raise InputError(why)
    check_baseline(baseline_by, bundle)
    inputs = [*(files or ()), *(also or ()), mapping, *(model or ())]
    saved = {chosen(named_predictors(model or None), recalibrate)[1].file_kind.name: out} if out else {}
    check_outputs({"report": report, "bundle": bundle, **saved}, inputs, force)
    schedule = None if assume_therapy is None else parse_therapy(assume_therapy)
    cohorts = [cohort_or_gbsg2(files, mapping, encoding, endpoint)]
    cohorts += [cohort_or_gbsg2([file], None, None, None) for file in also or ()]
    options: dict[str, Any] = {"models": model or None, "years": years, "given_years": given_years}
    options |= {"assume_therapy": schedule, "predictions": predictions or (), "since_2000": since_2000}
    with progress_bar("Validating") as progress:
        options |= {"competing_death": competing_death, "progress": progress}
        result: Any = (
            nh.validate_cohorts(cohorts, by=by, **options) if pooling else nh.validate(cohorts[0], **options)
        )
    show(_pooled_table(result, table or "pooled") if pooling else _table(result, table or "scores"))
    if out:
        (recalibrated := nh.recalibrate(result, recalibrate)).save(out)
        say(f"Wrote the model {recalibrated.label} to {out}.")
    save_report(report, result.report)
    save_bundle(bundle, result, by=baseline_by, files=files or (), mapping=mapping, encoding=encoding)


def _table(result: "Validation", name: str) -> "pd.DataFrame":
    """Say who was scored and what was assumed, and give the table to print."""
    import pandas as pd

    from nhmodel.report.validation.scores import describe_inputs

    say(
        *(f"{heading}: {text}" for heading, text in describe_inputs(result).items()),
        *(note for note in result.notes if note not in result.request.cohort.notes),
        *(
            f"Model: {m.model} ({m.status}), for {m.endpoint}. {m.notes}".strip()
            for m in result.models.itertuples()
        ),
        *(f"Not scored: {model}. {reason}" for model, reason in result.skipped.items()),
        *result.warnings,
    )
    on_terminal = name == "scores" and sys.stdout.isatty()
    if not (on_terminal or name == "parts"):
        return getattr(result, name.replace("-", "_"))
    rows = pd.concat([section.scores for section in result.sections], ignore_index=True)
    if on_terminal:  # the lines above give each model's status and flags
        return rows.loc[:, :"upper"].join(rows[["among"] if result.parts else []])
    return rows


def _pooled_table(result: "PooledValidation", name: str) -> "pd.DataFrame":
    import pandas as pd

    tables = {}
    for label, each in result.validations.items():
        say(f"In {label}:")
        tables[label] = _table(each, "scores" if name == "pooled" else name)
    say(
        *(f"Not scored: {label}. {reason}" for label, reason in result.skipped.items()),
        "Pooled:",
        *result.warnings,
    )
    return (
        result.pooled if name == "pooled" else pd.concat(tables, names=["cohort", None]).reset_index("cohort")
    )
