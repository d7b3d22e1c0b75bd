"""What the forecast's commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from nhmodel.cli.output import save_report, say, show

if TYPE_CHECKING:
    import pandas as pd

    from nhmodel.forecast.mapping import TrialMapping
    from nhmodel.report.parts.report import Report

METRIC_NAMES = "ratio, time-to-growth, growth-rate, size or relative-size"
Parameters = Annotated[str, typer.Option("--parameters", help="paper, ffcd, or a file from trial --out.")]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option(help="The decimal mark, if a file could have either.")
]
MappingFile = Annotated[
    Path | None, typer.Option("--mapping", help="A JSON file of the columns, units and codes to read.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", help="A setting of the mapping, such as scans.size=SUM or scans.size.unit=mm. Repeatable."
    ),
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]


def stated_mapping(
    scans: Path, survival: Path | None, encoding: str | None, mapping: Path | None, settings: list[str] | None
) -> "TrialMapping":
    from nhmodel.forecast.mapping import TrialMapping
    from nhmodel.forecast.reading import propose_trial
    from nhmodel.tables.mapping import parsed_setting

    stated = TrialMapping.of(mapping)
    for path, value in map(parsed_setting, settings or ()):
        proposal = propose_trial({"scans": scans, "survival": survival or scans}, encoding, None, stated)
        stated = proposal.answered(stated, path, value)
    return stated


def tell(described: "Report", table: "pd.DataFrame", report: Path | None) -> None:
    """Say the answer, print the table, and write the report if one was asked for."""
    say(*described.labels, described.answer, *described.warnings)
    show(table)
    save_report(report, lambda: described)
