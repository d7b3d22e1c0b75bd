"""`nhmodel fit`: fit the natural history model to a cohort."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nhmodel.cli.options.bundle import BaselineBy, BundlePath, check_baseline, save_bundle
from nhmodel.cli.options.cohort import AssumeTherapy, CohortFiles, Encoding, MappingFile
from nhmodel.cli.options.replicates import Checkpoint, Scheduler, Workers
from nhmodel.cli.options.scenario import Carryover, numbers_from
from nhmodel.cli.options.validation import cohort_or_gbsg2
from nhmodel.cli.output import (
    ReportPath,
    command_app,
    progress_bar,
    readable,
    save_report,
    say,
    show,
)
from nhmodel.cli.overwriting import Force, check_outputs
from nhmodel.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from nhmodel.breast.fit.result import Fit

app = command_app()

NO_ESTIMATES = 1  # the exit code of a flat or failed fit

_OF_THE_FIT = ("estimates", "terms", "residuals", "correlations", "doubling-times", "sensitivities")


def _further(help: str, default: str | bool = True) -> Any:
    return typer.Option(help=help, show_default=default, rich_help_panel="Further analyses")


@app.command()
def fit(
    files: CohortFiles,
    model: Annotated[
        str, typer.Option(help="Start from stockholm, cahres, metabric, synthesis, or a model file.")
    ] = "stockholm",
    out: Annotated[Path | None, typer.Option(help="Write the fitted model here.", dir_okay=False)] = None,
    free: Annotated[
        list[str] | None,
        typer.Option(
            help="A parameter to estimate. Repeat it, or use commas.", show_default="what the data identify"
        ),
    ] = None,
    covariate: Annotated[
        list[str] | None,
        typer.Option(
            help="A target and a formula, such as seeding:grade or 'seeding: log(age) + nodes*er'; or none. "
            "The targets are seeding, growth, sensitivity, therapy and dormancy. Repeatable.",
            show_default="the model's",
        ),
    ] = None,
    frailty: Annotated[
        bool | None, typer.Option(help="A gamma frailty on seeding.", show_default="as the model says")
    ] = None,
    dormancy: Annotated[
        bool | None, typer.Option(help="Dormant metastases that wake.", show_default="as the model says")
    ] = None,
    elimination: Annotated[
        bool | None,
        typer.Option(
            help="Treatment that eliminates metastases. Without therapy dates, it is borrowed from the "
            "trials.",
            show_default="as the model says",
        ),
    ] = None,
    carryover: Carryover = None,
    landmark_years: Annotated[
        float | None, typer.Option(help="Fit only those who are free of metastasis at this time.")
    ] = None,
    imputations: Annotated[
        int | None,
        typer.Option(
            help="Fill in missing covariates this many times, such as 20.", show_default="leave them out"
        ),
    ] = None,
    equal_shape_and_rate: Annotated[
        bool | None, typer.Option(help="Set τ1 = τ2.", show_default="if nobody was screened")
    ] = None,
    assume_therapy: AssumeTherapy = None,
    mapping: MappingFile = None,
    encoding: Encoding = None,
    report: ReportPath = None,
    bundle: BundlePath = None,
    baseline_by: BaselineBy = None,
    force: Force = False,
    table: Annotated[
        str, typer.Option(help=f"What to print: {', '.join(_OF_THE_FIT)}, or the name of an analysis.")
    ] = "estimates",
    analysis: Annotated[
        list[str] | None,
        _further("profile, bootstrap, carryover, mechanisms, k, strata or followup. Repeatable."),
    ] = None,
    by: Annotated[str | None, _further("strata: the column to split by.")] = None,
    years: Annotated[list[str] | None, _further("followup: where to censor.", "5 7.5 10")] = None,
    powers: Annotated[list[str] | None, _further("k: the values to try.", "1 to 8")] = None,
    replicates: Annotated[int | None, _further("bootstrap: how many refits.", "200")] = None,
    seed: Annotated[int, _further("bootstrap: the same seed gives the same result.")] = 1,
    workers: Workers = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
) -> None:
    """Fit the model to a cohort, or to gbsg2. A fit that gives no estimates exits 1, and writes no model."""
    from nhmodel.breast.cohort.strata import stratify
    from nhmodel.breast.fit.fitting import DEFAULT_NAME, fit_with
    from nhmodel.breast.fit.options import FitOptions
    from nhmodel.breast.model.file import BUILT_IN, load_model
    from nhmodel.breast.model.notation import parse_therapy
    from nhmodel.report.fit.analyses import Request, analyse
    from nhmodel.report.fit.estimates import assessment_of, fit_report, reproduction

    settings: dict[str, Any] = {
        "replicates": Request.replicates if replicates is None else replicates,
        "powers": numbers_from(powers, "A value of k", Request.powers),
        "years": numbers_from(years, "A length of follow-up", Request.years),
    }
    implied = {"strata": by, "followup": years, "k": powers, "bootstrap": replicates}
    requests = [
        Request(
            kind,
            seed=seed,
            column=by,
            workers=workers,
            scheduler=scheduler,
            checkpoint=checkpoint,
            **settings,
        )
        for kind in _kinds(analysis or [], table, implied)
    ]
    check_baseline(baseline_by, bundle)
    outputs = {"model": out, "report": report, "checkpoint": checkpoint, "bundle": bundle}
    check_outputs(outputs, [*files, mapping, model], force)
    options = FitOptions(
        free=tuple(name.strip() for names in free for name in names.split(",")) if free else None,
        covariates=tuple(term for term in covariate if term != "none") if covariate else None,
        carryover=carryover,
        frailty=frailty,
        dormancy=dormancy,
        elimination=elimination,
        landmark_years=landmark_years,
        imputations=imputations,
        equal_shape_and_rate=equal_shape_and_rate,
        assume_therapy=None if assume_therapy is None else parse_therapy(assume_therapy),
    )
    start, cohort = load_model(model), cohort_or_gbsg2(files, mapping, encoding, None)
    for column in filter(None, (by, baseline_by)):  # so that a misspelt one costs no fit
        stratify(cohort, column)
    with progress_bar("Fitting") as progress:
        result = fit_with(
            start, cohort, options, out.stem if out and out.stem not in BUILT_IN else DEFAULT_NAME, progress
        )
    _tell(result)
    if out is not None and result.has_estimates:
        result.model.save(out)
        say(f"Wrote the model {out}.")

    done = {}
    for request in requests if result.has_estimates else ():
        with progress_bar(request.kind) as progress:
            done[request.kind] = found = analyse(result, request, progress)
        say("", found.finding, *([] if request.kind == table else [readable(found.table)]))
    if result.has_estimates:
        show(done[table].table if table in done else _table(result, table))

    further = [word for request in requests for word in request.arguments()]
    further += ["--mapping", str(mapping)] if mapping else []
    further += ["--encoding", encoding] if encoding else []
    command = reproduction(options.command(list(map(str, files)), model, further))
    blocks = [block for found in done.values() for block in found.blocks]
    save_report(report, lambda: fit_report(result, assessment_of(result), blocks, command))
    if not result.has_estimates:
        raise typer.Exit(NO_ESTIMATES)
    analyses = [(request, done[request.kind]) for request in requests]
    save_bundle(
        bundle, result, by=baseline_by, analyses=analyses, files=files, mapping=mapping, encoding=encoding
    )


def _kinds(asked: list[str], table: str, implied: dict[str, Any]) -> list[Any]:
    """The analyses to run: those named, the one to print, and any whose own option was given."""
    from nhmodel.report.fit.analyses import TITLES

    if table not in (*_OF_THE_FIT, *TITLES):
        raise InputError(f"There is no table '{table}'. Use {', '.join([*_OF_THE_FIT, *TITLES])}.")
    if unknown := [kind for kind in asked if kind not in TITLES]:
        raise InputError(f"There is no analysis '{unknown[0]}'. Use {', '.join(TITLES)}.")
    kinds = [kind for kind in TITLES if kind in (*asked, table) or implied.get(kind) is not None]
    if "strata" in kinds and implied["strata"] is None:
        raise InputError("Fits by stratum need a column. Give one with --by.")
    return kinds


def _tell(result: "Fit") -> None:
    from nhmodel.report.fit.estimates import held_at, likelihood_name

    if not result.has_estimates:
        say(*result.notes, f"There are no estimates. {result.message}")
        return
    aic = f", AIC {result.aic:.2f}" * result.has_likelihood
    say(
        f"Model: {result.model.label}, starting from {result.plan.given.label}",
        f"{result.message} {likelihood_name(result).capitalize()} {result.log_likelihood:.2f}{aic}.",
        *(f"Held {name} at {held_at(result.plan, name)}. {why}" for name, why in result.held.items()),
        *result.notes,
    )


def _table(result: "Fit", name: str) -> "pd.DataFrame":
    from nhmodel.breast.fit.derived import doubling_times, sensitivities, wald_tests

    if name == "estimates":
        return result.summary().reset_index()
    if name == "terms":
        return wald_tests(result.model).reset_index()
    if name == "residuals":
        return result.residuals()
    if name == "correlations":
        return result.correlations().reset_index(names="parameter")
    return (doubling_times if name == "doubling-times" else sensitivities)(result.model).reset_index()
