"""`nhmodel forecast patient`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from nhmodel.cli.forecast.options import (
    METRIC_NAMES,
    Decimal,
    MappingFile,
    Parameters,
    Settings,
    stated_mapping,
    tell,
)
from nhmodel.cli.options.cohort import Encoding
from nhmodel.cli.options.scenario import numbers_from
from nhmodel.cli.output import ReportPath
from nhmodel.cli.overwriting import Force, check_outputs
from nhmodel.errors import InputError

Link = Annotated[
    str | None,
    typer.Option(
        "--link",
        help=f"The metric that drives survival: {METRIC_NAMES}.",
        show_default="the set's first; for a regrowing tumour, one that follows its size",
    ),
]


def patient(
    file: Annotated[
        Path | None, typer.Argument(help="Columns week and size_cm; or day, size_mm and the like.")
    ] = None,
    scans: Annotated[
        str | None, typer.Option(help="In place of a file: week:size pairs, such as '0:10 6:8'.")
    ] = None,
    unit: Annotated[Literal["cm", "mm"] | None, typer.Option(help="Of --scans.", show_default="cm")] = None,
    patient_id: Annotated[
        str | None, typer.Option("--id", help="Which patient, in a file of several.")
    ] = None,
    parameters: Parameters = "paper",
    link: Link = None,
    scans_used: Annotated[
        int | None, typer.Option(help="Use only the first so many.", show_default="all")
    ] = None,
    alive_weeks: Annotated[
        float | None, typer.Option(help="The week last seen alive.", show_default="the last scan used")
    ] = None,
    ahead: Annotated[
        list[str] | None, typer.Option(help="Weeks after that.", show_default="6 12 24 36 52")
    ] = None,
    median_weeks: Annotated[
        float | None, typer.Option(help="Replace the survival baseline's median.")
    ] = None,
    shape: Annotated[
        float | None, typer.Option(help="Replace the survival baseline's Weibull shape.")
    ] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    mapping: MappingFile = None,
    column_settings: Settings = None,
    report: ReportPath = None,
    force: Force = False,
) -> None:
    """One patient's size metrics, size and survival, with 90% intervals."""
    import nhmodel as nh
    from nhmodel.forecast.patient import parse_scans
    from nhmodel.forecast.prediction import AHEAD_WEEKS
    from nhmodel.report.forecast.patient import forecast_report

    check_outputs({"report": report}, [file, parameters, mapping], force)
    if file is None and scans is not None and patient_id is None:
        given = parse_scans(scans, unit or "cm")
    elif file is not None and scans is None and unit is None:
        given = nh.read_scans(
            file,
            patient_id,
            encoding,
            decimal,
            stated_mapping(file, None, encoding, mapping, column_settings),
        )
    else:
        raise InputError(
            "Give either a file, whose columns are named for their units, with --id if it has several "
            "patients; or --scans '0:10 6:8', with --unit if they are in mm."
        )
    result = nh.forecast_patient(
        nh.load_parameter_set(parameters),
        given,
        link,
        scans_used=scans_used,
        alive_weeks=alive_weeks,
        ahead_weeks=numbers_from(ahead, "A time ahead", AHEAD_WEEKS),
        median_weeks=median_weeks,
        shape=shape,
    )
    tell(forecast_report(result), result.table(), report)
