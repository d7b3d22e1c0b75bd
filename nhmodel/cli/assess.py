"""`nhmodel assess`"""

from typing import Annotated

import typer

import nhmodel as nh
from nhmodel.cli.options import scenario as options
from nhmodel.cli.options.cohort import AssumeTherapy, CohortFiles, Encoding, MappingFile, cohort_from
from nhmodel.cli.output import ReportPath, command_app, save_report, say, show
from nhmodel.cli.overwriting import Force, check_outputs
from nhmodel.errors import InputError

app = command_app()


@app.command()
def assess(
    files: CohortFiles,
    model_name: options.ModelName = "stockholm",
    mapping: MappingFile = None,
    encoding: Encoding = None,
    assume_therapy: AssumeTherapy = None,
    strata: Annotated[
        str | None, typer.Option(help="Split by this column.", show_default="size tertiles")
    ] = None,
    cuts: Annotated[str | None, typer.Option(help="Split at these sizes in mm, such as '20 30'.")] = None,
    years: Annotated[
        list[str] | None, typer.Option(help="Give only these years.", show_default="every 0.1 years")
    ] = None,
    carryover: options.Carryover = None,
    report: ReportPath = None,
    force: Force = False,
) -> None:
    """A cohort's Kaplan–Meier curves beside those that the model expects."""
    from nhmodel.report.assessment import assessment_report

    if strata and cuts:
        raise InputError("Give --strata or --cuts, not both.")
    check_outputs({"report": report}, [*files, mapping, model_name], force)
    model = options.model_from(model_name, carryover)
    split = options.numbers_from([cuts], "A cut point", ()) if cuts else strata
    cohort = cohort_from(files, mapping, encoding, assume_therapy)
    assessment = nh.assess(model, cohort, split)
    table, described = assessment.table, assessment_report(assessment)
    if times := options.numbers_from(years, "A year", ()):
        if absent := set(times) - set(table.years):
            raise InputError(
                f"There is no row for year {min(absent):g}. Give tenths of a year, up to "
                f"{table.years.max():g}."
            )
        table = table[table.years.isin(times)]
    left_out = [f"{name}: {text}" for name, text in described.inputs.items()]
    warnings = [
        text for text in dict.fromkeys([*assessment.notes, *described.warnings]) if text not in cohort.notes
    ]
    say(described.labels[0], *left_out, *warnings, described.answer, described.limits[0])
    show(table)
    save_report(report, lambda: described)
