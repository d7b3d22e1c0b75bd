"""`nhmodel import`: from a registry's files to a cohort, a mapping and an account of every row."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nhmodel.cli.options.cohort import CohortFiles, Encoding, MappingFile, say_cohort
from nhmodel.cli.output import ReportPath, command_app, save_report, say, show
from nhmodel.cli.overwriting import Force, check_outputs
from nhmodel.errors import InputError
from nhmodel.plurals import counted

if TYPE_CHECKING:
    from nhmodel.breast.cohort.reading import Review
    from nhmodel.tables.mapping import Question

app = command_app()


def _output(help: str) -> Any:
    return typer.Option(
        help=help, dir_okay=False, rich_help_panel="Tables to write: .csv, .tsv, .xlsx, .dta or .parquet"
    )


@app.command()
def import_cohort(
    files: CohortFiles,
    mapping: MappingFile = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            help="Answer a question or change a rule, such as patients.diameter_mm.unit=cm. Repeatable.",
            metavar="SETTING=VALUE",
        ),
    ] = None,
    encoding: Encoding = None,
    save_mapping: Annotated[
        Path | None, typer.Option(help="Write the mapping here, for --mapping.", dir_okay=False)
    ] = None,
    out: Annotated[Path | None, _output("The derived cohort, a row per patient.")] = None,
    spells: Annotated[Path | None, _output("Start–stop spells on and off therapy, for R or Stata.")] = None,
    problems: Annotated[Path | None, _output("Every excluded or flagged row, with its reason.")] = None,
    baseline: Annotated[Path | None, _output("The baseline table.")] = None,
    report: ReportPath = None,
    force: Force = False,
) -> None:
    """Derive a cohort from one table or a registry's linked tables, and print the exclusion flow.

    Without --mapping it proposes one, and shows it. On a terminal it asks about what is ambiguous.
    """
    import pandas as pd

    import nhmodel as nh
    from nhmodel.breast.cohort.registry.lacking import spare_columns
    from nhmodel.report.cohort.importing import import_report, mapping_table
    from nhmodel.tables.cells import listed
    from nhmodel.tables.exclusions import problem_rows
    from nhmodel.tables.mapping import describe_questions
    from nhmodel.tables.writing import write_table

    kept_mapping = None if save_mapping == mapping else mapping
    tables = {
        "cohort table": out,
        "spell table": spells,
        "problem table": problems,
        "baseline table": baseline,
    }
    check_outputs({**tables, "report": report, "mapping": save_mapping}, [*files, kept_mapping], force)
    review = _reviewed(files, mapping, encoding, settings or [])
    used, cohort = review.proposal.mapping, review.cohort
    say("Mapping:" if mapping else "Proposed mapping, to check:")
    say(
        *(
            f"  {field} ← {column}" + f" ({how})" * bool(how)
            for field, column, how in mapping_table(used).to_numpy()
        )
    )
    if (patients := review.proposal.tables.get("patients")) and (spare := spare_columns(patients, used)):
        say(f"  Not mapped: {listed(spare)}. To read one, give --set patients.FIELD=COLUMN.")
    if save_mapping is not None:
        used.save(save_mapping)
        say(f"Wrote the mapping {save_mapping}{', which is not complete' * (cohort is None)}.")
    if cohort is None:
        hint = "\nAnswer with --set SETTING=VALUE."
        raise InputError(review.problem or describe_questions(review.proposal.questions) + hint)
    say_cohort(cohort)
    for target, make in (
        (out, nh.cohort_table),
        (spells, nh.spell_table),
        (problems, lambda cohort: problem_rows(cohort.exclusions)),
        (baseline, nh.baseline_table),
    ):
        if target is not None:
            write_table(table := make(cohort), target)
            say(f"Wrote {target}: {counted(len(table), 'row')}.")
    if spells is not None and (unfollowed := (cohort.followup_years == 0).sum()):
        say(f"No follow-up after diagnosis, and so no spell: {counted(unfollowed, 'patient')}.")
    save_report(report, lambda: import_report(cohort, used))
    flows = {table.table: table.flow() for table in cohort.exclusions}
    show(pd.concat(flows, names=["table"]).reset_index("table"))


def _reviewed(
    files: Sequence[Path], mapping: Path | None, encoding: str | None, settings: Sequence[str]
) -> "Review":
    from nhmodel.breast.cohort.reading import open_tables, review_cohort
    from nhmodel.breast.cohort.registry.fields import ROLES
    from nhmodel.breast.cohort.registry.mapping import Mapping
    from nhmodel.breast.cohort.registry.proposal import propose
    from nhmodel.tables.cells import Ambiguity
    from nhmodel.tables.mapping import parsed_setting

    stated, by_alias = Mapping.of(mapping), mapping is None
    changes = [(["encoding"], encoding)] * bool(encoding) + list(map(parsed_setting, settings))
    for path, value in changes:
        if len(path) <= 2:
            stated = stated.with_setting(path, value)
    try:
        tables = open_tables(list(files), stated.encoding)
    except Ambiguity as doubt:
        raise InputError(f"{doubt}\nAnswer with --encoding NAME.") from None
    for path, value in changes:
        if len(path) > 2:  # a unit or a code, of a column that may have to be proposed first
            known = path[0] not in ROLES or path[1] in stated.columns(path[0])
            change = Mapping.with_setting if known else propose(tables, stated, by_alias).answered
            stated = change(stated, path, value)
    while (review := review_cohort(tables, stated, by_alias=by_alias)).proposal.questions and _at_terminal():
        question = review.proposal.questions[0]
        answer = _ask(question)
        try:
            stated = review.proposal.answered(stated, question.path, answer)
        except InputError as refusal:
            say(str(refusal))
    return review


def _at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _ask(question: "Question") -> Any:
    say(question.text, *(f"  {number}. {label}" for number, label in enumerate(question.choices, 1)))
    if not question.choices:
        return typer.prompt("Answer", err=True).strip()
    answers = {str(number): value for number, value in enumerate(question.choices.values(), 1)}
    while (answer := typer.prompt("Number", err=True).strip()) not in answers:
        say(f"Give a number from 1 to {len(answers)}.")
    return answers[answer]
