"""The bundle of a fit or a validation. It holds no patient's row."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nhmodel.breast.cohort.baseline import baseline_table
from nhmodel.breast.cohort.cohort import UNKNOWN, Cohort
from nhmodel.breast.cohort.registry.mapping import MappingSource
from nhmodel.breast.fit.result import Fit
from nhmodel.breast.model.model import Model
from nhmodel.errors import InputError
from nhmodel.report.bundle.latex import latex_files
from nhmodel.report.bundle.manuscript import Manuscript, Sentence
from nhmodel.report.bundle.methods import fit_methods, validation_methods
from nhmodel.report.bundle.script import Origin, Result, script_files
from nhmodel.report.fit.analyses import TITLES, Analysis, Request
from nhmodel.report.fit.estimates import assessment_of, fit_report
from nhmodel.report.parts.content import Table
from nhmodel.report.parts.report import Report
from nhmodel.report.validation.pooled import pooled_report
from nhmodel.report.validation.scores import validation_report
from nhmodel.tables.export import csv_text
from nhmodel.tables.replacing import write_file
from nhmodel.validation.pooling import PooledValidation
from nhmodel.validation.result import Validation

MARK = b"A manuscript bundle from nhmodel"  # the zip's comment
FEWEST_DESCRIBED = 5  # patients, so that no summary is one patient's row

_README = """\
manuscript.docx  For Word: the methods and references, the results, every table, the figure legends.
manuscript.tex   The same for LaTeX, with methods.tex, references.bib and tables/. Run pdflatex, bibtex and
                 pdflatex twice. Names in a script other than Latin or Greek need XeLaTeX and a font for them.
methods.txt      The methods and references as plain text. They are a draft, for you to check.
figures/         Each figure as SVG and PDF.
tables/          Each table as LaTeX and as CSV.
numbers.csv      The main numbers, unrounded.
report.html      The result as a page to read or print.
reproduce.py     Makes all of this again from the cohort's files, with inputs/, and checks the numbers.

No patient's row is here. Counts are exact, so check small ones against the rules of your data's owner.
"""


def bundle(result: Result, path: str | Path, **options: Any) -> None:
    """Write all that a manuscript needs of a fit or a validation, as a .zip.

    The options are those of `bundle_bytes`.
    """
    check_zip_name(path)
    write_file(path, bundle_bytes(result, **options))


def bundle_bytes(
    result: Result,
    *,
    by: str | None = None,
    in_detail: Sequence[str] = (),
    analyses: Sequence[tuple[Request, Analysis]] = (),
    files: Sequence[str | Path] = (),
    mapping: MappingSource = None,
    encoding: str | None = None,
    simulated: tuple[Model, int, int] | None = None,
) -> bytes:
    """Figures, tables for Word and LaTeX, a baseline table, the methods, and a script that makes them again.

    `by` is the column that groups the baseline table: by default the mode of detection, or else
    hormone_therapy. `in_detail` names a validation's models that get figures of their own, by default all.
    `analyses` are a fit's further ones. The rest tell the script how to get the cohort: the `files`,
    `mapping` and `encoding` of `read_cohort`, or the model, patients and seed with which it was `simulated`.
    """
    if not isinstance(result, Result):
        raise InputError(
            f"A bundle is made from a fit or a validation, not from this {type(result).__name__}."
        )
    in_detail = [in_detail] if isinstance(in_detail, str) else list(in_detail)
    baselines, further = list(_baselines(result, by)), dict[str, str]()
    if isinstance(result, Fit):
        further["fitted-model.json"] = result.model.to_json()
        report = fit_report(result, assessment_of(result), [b for _, done in analyses for b in done.blocks])
        methods = fit_methods(result, [TITLES[request.kind] for request, _ in analyses])
    else:
        methods = validation_methods(result)
        report = (
            validation_report(result, in_detail)
            if isinstance(result, Validation)
            else pooled_report(result, in_detail)
        )
    origin = Origin([files] if isinstance(files, str | Path) else files, mapping, encoding, simulated)
    options = {"by": by, "in_detail": in_detail or None}
    further |= script_files(result, origin, [request for request, _ in analyses], options)
    return report_bundle(replace(report, blocks=[*baselines, *report.blocks]), list(methods), further)


def report_bundle(report: Report, methods: Sequence[Sentence], further: Mapping[str, str]) -> bytes:
    """Any report in every format, with its methods and further files."""
    from nhmodel.report.bundle.word import word_file  # these two load python-docx and matplotlib
    from nhmodel.report.parts.figure import chart_vectors

    manuscript = Manuscript.of(report, methods)
    files: dict[str, str | bytes] = {
        "README.txt": _README,
        "manuscript.docx": word_file(manuscript),
        "methods.txt": "\n\n".join([manuscript.numbered_methods, *manuscript.numbered_references]) + "\n",
        "report.html": report.to_html(),
        **latex_files(manuscript),
        **further,
    }
    if report.data is not None:
        files["numbers.csv"] = csv_text(report.data())
    for table in manuscript.tables:  # with a byte order mark, by which Excel knows UTF-8
        rows = pd.DataFrame(table.rows[1:], columns=table.rows[0])
        files[f"tables/{table.stem}.csv"] = csv_text(rows).encode("utf-8-sig")
    synthetic = "; ".join(label for label in report.labels if "synthetic" in label.lower())
    for figure, chart in zip(manuscript.figures, report.charts, strict=True):
        files |= {
            f"figures/{figure.stem}.{kind}": data for kind, data in chart_vectors(chart, synthetic).items()
        }
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = MARK
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def check_zip_name(path: str | Path) -> None:
    if Path(path).suffix.lower() != ".zip":
        raise InputError(f"The name {path} must end in .zip, since a bundle is a zip file.")


def _baselines(result: Result, by: str | None) -> Iterator[Table]:
    """Of the patients who were analysed. Each of several cohorts has its own."""
    if isinstance(result, PooledValidation):
        cohorts = [
            (each.request.cohort.subset(each.rows), f": {label}")
            for label, each in result.validations.items()
        ]
    else:
        cohorts = [
            (result.cohort if isinstance(result, Fit) else result.request.cohort.subset(result.rows), "")
        ]
    anywhere = any(by in cohort.columns for cohort, _ in cohorts)
    for cohort, name in cohorts:
        grouping = by if by and (by in cohort.columns or not anywhere) else _usual_grouping(cohort)
        table = baseline_table(cohort, grouping, FEWEST_DESCRIBED)
        caption = "Percentages are of the column." + " The rows are not weighted." * cohort.weighted
        caption += f" A dash stands for fewer than {FEWEST_DESCRIBED} patients." * bool(
            (table == "–").any(axis=None)
        )
        caption += " Missing values are filled in, as in one imputation." * bool(
            isinstance(result, Fit) and result.plan.imputed
        )
        yield Table.of(f"Baseline characteristics{name}", table, caption=caption)


def _usual_grouping(cohort: Cohort) -> str | None:
    treated = cohort.columns.get("hormone_therapy")
    varies = treated is not None and treated.nunique() > 1
    return "hormone_therapy" if varies and (cohort.detection == UNKNOWN).all() else None
