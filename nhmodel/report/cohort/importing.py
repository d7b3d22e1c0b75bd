"""What came of an import: the exclusion flow, the baseline table, and how the files were read.

The report holds counts and summaries, and no patient's row.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.baseline import baseline_table
from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.registry.fields import EVENTS, FIELDS, LIST_COLUMNS, ROLES
from nhmodel.breast.cohort.registry.mapping import Mapping
from nhmodel.breast.cohort.registry.outcome import LOCAL_RECURRENCE
from nhmodel.breast.cohort.table import cohort_table
from nhmodel.plurals import counted
from nhmodel.report.cohort.look import class_caption
from nhmodel.report.parts.chart import Axis, Boxes, Chart
from nhmodel.report.parts.content import Table
from nhmodel.report.parts.report import Report
from nhmodel.tables.exclusions import Exclusions, problem_rows
from nhmodel.tables.mapping import MISSING

QUESTION = "Which cohort do these files give?"

_ROWS_SHOWN, _COLUMNS_SHOWN = 6, 12


def import_report(cohort: Cohort, mapping: Mapping) -> Report:
    """The account of a cohort that was read through this mapping."""
    patients, *linked = cohort.exclusions
    excluded = patients.rows_read - patients.rows_kept
    warnings = list(cohort.notes)
    if selected := patients.counts.get(LOCAL_RECURRENCE):
        warnings.insert(
            0,
            f"{counted(selected, 'patient was', plural='patients were')} excluded for a local recurrence, "
            "which selects on a later event.",
        )
    return Report(
        question=QUESTION,
        answer=f"{len(cohort):,} of {counted(patients.rows_read, 'patient')} enter the cohort, "
        f"{cohort.metastasis.sum():,} of them with {cohort.endpoint}. Excluded: {excluded:,}.",
        labels=[f"Cohort: {cohort.label}"],
        warnings=warnings,
        blocks=[
            _flow(patients, half=False),
            *(_flow(table, half=len(linked) > 1) for table in linked),
            Table.of("Baseline table", baseline_table(cohort), caption="Percentages are of the column."),
            _histogram("Tumour sizes", "Diameter (mm)", cohort.diameter_mm, class_caption(cohort)),
            _histogram("Follow-up", "Years to the event or to censoring", cohort.followup_years),
            Table.of("How the columns were read", mapping_table(mapping)),
            *([Table.of("Rules applied", rules)] if len(rules := _rules(mapping)) else []),
        ],
        limits=[
            "A row is counted once, under the first reason that excludes it.",
            "Women with missing values may differ from the rest, so excluding them can bias a fit.",
            *["A collection at a pharmacy does not show that the drug was taken."]
            * bool(mapping.dispensings),
        ],
    )


def preview_tables(cohort: Cohort) -> list[Table]:
    """The first derived rows and problem rows. They are patients' data, and so no part of the report."""
    first = cohort_table(cohort.subset(slice(_ROWS_SHOWN)))
    first = first.loc[:, (first != "").any()].iloc[:, :_COLUMNS_SHOWN].copy()
    for name in first.columns.intersection(LIST_COLUMNS):
        first[name] = [" ".join(f"{float(word):.2f}" for word in cell.split()) for cell in first[name]]
    first = first.astype({"id": str} if "id" in first else {}).rename(
        columns=lambda name: name.replace("_", " ")
    )
    tables = [Table.of("Preview: the first patients as derived", first)]
    if len(problems := problem_rows(cohort.exclusions, most=3)):
        caption = "Up to three for each reason. The download lists them all."
        tables.append(Table.of("Examples of problem rows", problems, caption=caption, folded=True))
    return tables


def mapping_table(mapping: Mapping) -> pd.DataFrame:
    """A row for each mapped column: its table, field and header, and its unit and codes."""
    rows = []
    for role, label in ROLES.items():
        for name, column in mapping.columns(role).items():
            codes = [
                f"{code} = {meaning}"
                for code, meaning in column.codes.items()
                if meaning not in (code, MISSING)
            ]
            missing = [f"missing: {', '.join(unknown)}"] if (unknown := column.meaning(MISSING)) else []
            read_as = "; ".join([*filter(None, [column.unit]), *codes, *missing])
            rows.append((f"{label}: {FIELDS[role][name].label.lower()}", column.column, read_as))
    return pd.DataFrame(rows, columns=["Field", "Column", "Read as"])


def rule_text(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(value)
    return f"{value:g}" if isinstance(value, float) else "" if value is None else str(value)


def _rules(mapping: Mapping) -> pd.DataFrame:
    """The rules that have something to act on."""
    names = [name for name in _rules_in_force(mapping) if getattr(mapping.rules, name) is not None]
    titles = type(mapping.rules).model_fields
    rows = [(titles[name].title, rule_text(getattr(mapping.rules, name))) for name in names]
    return pd.DataFrame(rows, columns=["Rule", "Setting"])


def _rules_in_force(mapping: Mapping) -> Iterator[str]:
    columns = mapping.columns("patients") | mapping.columns("deaths")
    if mapping.columns("dispensings"):
        yield from ("supply_months", "supply_from", "gap_months", "drug_codes")
    if mapping.columns("visits"):
        yield "detecting_window_days"
    yield from ["lag_days", "lag_for"] * bool(mapping.rules.lag_days is not None) + ["study_end"]
    if any("death" in name for name in columns):
        yield from ("breast_cancer_death", "breast_cancer_causes", "other_death")
    yield from (
        event
        for event in ("contralateral", "emigration", "local_recurrence")
        if {event, f"{event}_date"} & set(columns)
    )
    yield from ["missing_detection"] * ("detection" in columns)
    yield from ["er_status"] * (mapping.rules.er_status != "any")
    yield from ["classes"] * (mapping.rules.classes != "read")
    yield from ["past_followup"] * ({"followup_years", "metastasis_date"} <= set(columns))
    yield from ["partial_dates"] * bool(set(EVENTS) & set(columns))


def _flow(table: Exclusions, half: bool) -> Table:
    flow = table.flow()
    steps = [step[:1].upper() + step[1:] for step in flow.step]
    columns = {
        "Step": steps,
        "Excluded": [None, *flow.excluded.tolist()[1:]],
        "Remaining": flow.remaining.tolist(),
    }
    return Table(f"Exclusion flow: {table.table}", columns, half=half)


def _histogram(title: str, axis: str, values: np.ndarray, caption: str = "") -> Chart:
    width = next(width for width in (0.1, 0.25, 0.5, 1, 2, 5, 10) if values.max() < 40 * width)
    counts, edges = np.histogram(values, np.arange(values.max() // width + 2) * width)
    labels = [
        f"{low:.3g} to {high:.3g}: {count:,}"
        for low, high, count in zip(edges, edges[1:], counts, strict=False)
    ]
    bars = Boxes(labels, edges[:-1], edges[1:], 0, counts)
    return Chart(
        title, Axis(axis, (0, None)), Axis("Patients", (0, None)), [bars], caption, half=True, height=220
    )
