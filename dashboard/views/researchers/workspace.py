"""The visitor's fits of every kind and her mapping: to rename, compare, download, load and remove."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from dashboard.forms.form import Group
from dashboard.forms.html_form import Control, HtmlForm
from dashboard.page.downloads import Download
from dashboard.page.view import View
from dashboard.state.fits import KINDS, SavedFit
from dashboard.state.workspace import Workspace
from dashboard.templates import macros
from nhmodel.breast.model.model import Model
from nhmodel.errors import InputError
from nhmodel.forecast import tumour
from nhmodel.forecast.metrics import METRICS
from nhmodel.plurals import counted
from nhmodel.prognosis.oxford.model import OxfordModel
from nhmodel.prognosis.oxford.terms import TERMS
from nhmodel.report.fit.estimates import full_name
from nhmodel.report.parts.content import Table
from nhmodel.report.parts.report import Report
from nhmodel.tables.saved import kind_of
from nhmodel.tables.source import Upload

_PARTS = macros("workspace.html")


class WorkspaceView(View):
    question = "What have you fitted or loaded in this tab?"
    how_to_read = (
        "Each fit that you make or load is kept here, with your mapping. They outlast a reload, a lost "
        "connection and a restart of the server, and go when you close the tab: download those that you "
        "want to keep. None of them holds a patient's row.",
        "The tables lay the values side by side. To score models on the same patients, open Validation.",
    )

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.upload, self.listing = self.loader("Load saved fits or a mapping", ["mapping"]), HtmlForm()

    def controls(self) -> list[Group]:
        return [Group("", [self.upload])]

    def editor(self) -> HtmlForm:
        return self.listing

    def report(self) -> Report:
        fits = self.workspace.fits
        count = counted(len(fits), "fit")
        return Report(
            question=self.question,
            answer=f"This tab holds {count}." if fits else "No fit yet. Make one, or load a saved file.",
            labels=[],
            blocks=[
                _compared(about.title, [*fits.of(kind).values()])
                for kind, about in KINDS.items()
                if fits.of(kind)
            ],
        )

    def downloads(self) -> list[Download]:
        files = [
            Download("", name, self.workspace.fits[key].to_json) for key, name in self._file_names().items()
        ]
        imports = self.workspace.imports
        mapping = imports.review.proposal.mapping if imports.review else imports.stated
        return [*files, Download("", "mapping.json", mapping.to_json)]

    def beyond_link(self) -> list[str]:
        return ["your fits"]

    def load(self, file: Upload) -> None:
        if kind_of(file.data) == "mapping":
            self.workspace.imports.set_mapping_file(file)
            self.notice = self.workspace.imports.refusal
        else:
            self.workspace.fits.load(file)
        self.workspace.changed()

    def draw_components(self) -> None:
        workspace, names = self.workspace, self._file_names()
        rows = [
            {
                "fit": fit,
                "view": KINDS[type(fit)].view,
                "in_use": key in workspace.following.values(),
                "file": names[key],
                "name": Control(f"{key}/name", f"Name of {fit.name}", partial(self._rename, key), fit.name),
                "use": Control(f"{key}/use", "Use", partial(self._do, workspace.use, key)),
                "remove": Control(f"{key}/remove", "Remove", partial(self._do, workspace.remove, key)),
            }
            for key, fit in workspace.fits.items()
        ]
        forget = Control("mapping/remove", "Remove", lambda _: workspace.imports.set_mapping_file(None))
        self.listing.show(partial(_PARTS.listing, rows, workspace.imports.saved(), forget))

    def _file_names(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for key, fit in self.workspace.fits.items():
            stem = "".join(letter if letter.isalnum() else "-" for letter in fit.name)
            names[key] = (
                f"{stem}-{key}.json"
                if f"{stem}.json" in ("mapping.json", *names.values())
                else f"{stem}.json"
            )
        return names

    def _rename(self, key: str, name: str) -> None:
        try:
            self.workspace.fits.rename(key, name)
            self.notice = ""
        except InputError as error:
            self.notice = str(error)
        self.workspace.changed()

    def _do(self, action: Any, key: str, _: str) -> None:
        action(key)
        self.notice = ""
        self.workspace.changed()


def _compared(title: str, fits: Sequence[SavedFit]) -> Table:
    values = {fit.name: {"Status": fit.status, **_values(fit)} for fit in fits}
    rows = list(dict.fromkeys(row for own in values.values() for row in own))
    return Table(
        title,
        {"Value of": rows} | {name: [own.get(row, "–") for row in rows] for name, own in values.items()},
    )


def _values(fit: SavedFit) -> dict[str, Any]:
    if isinstance(fit, Model):
        values = {full_name(parameter): fit[name] for name, parameter in fit.declared.items()}
        return {"Population": fit.population, **values}
    if isinstance(fit, OxfordModel):
        terms = {f"Log time ratio: {TERMS[name].label}": value for name, value in fit.coefficients.items()}
        shape = {"Intercept (log days)": fit.intercept, "σ": fit.sigma, "κ": fit.kappa}
        return {"Population": fit.population, **terms, **shape}
    link = fit.link()
    return {
        "Source": fit.source,
        **{parameter.label: getattr(fit.population, parameter.name) for parameter in tumour.PARAMETERS},
        "Survival depends on": METRICS[link.metric].label,
        "Median survival (weeks)": link.median_weeks,
        "Weibull shape": link.shape,
        "β": link.beta,
    }
