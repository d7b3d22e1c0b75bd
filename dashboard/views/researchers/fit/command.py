"""The commands that repeat a fit made in the dashboard, and the files that they need."""

import shlex
from collections.abc import Sequence

from dashboard.inputs.cohort import GBSG2, CohortView
from nhmodel.breast.fit.options import FitOptions
from nhmodel.breast.model.file import BUILT_IN, load_model
from nhmodel.breast.model.model import Model
from nhmodel.report.fit.analyses import Request
from nhmodel.report.fit.estimates import reproduction
from nhmodel.report.parts.content import Text

_COHORT = "cohort.csv"


def reproduce(view: CohortView, start: Model, options: FitOptions, requests: Sequence[Request]) -> Text:
    needs, first, files, simulated = [], [], [_COHORT], view.origin().get("simulated")
    further = [word for request in requests for word in request.arguments()]

    def source(model: Model, file: str) -> str:
        if model.name in BUILT_IN and model == load_model(model.name):
            return model.name
        needs.append(f"{file} is the model {model.label}: choose it under Parameters, and download its file.")
        return file

    if simulated is not None:
        first = ["nhmodel", "simulate", "--model", source(simulated.model, "truth.json")]
        first += ["--patients", str(simulated.patients), "--seed", str(simulated.seed), "--out", _COHORT]
    elif view.cohort == GBSG2:
        files = ["gbsg2"]
    else:
        files = [file.name for file in view.workspace.imports.files]
        further += ["--mapping", "mapping.json"]
        needs.append("mapping.json is the Mapping that the Data view downloads.")
    command = options.command(files, source(start, "start.json"), further)
    return reproduction(f"{shlex.join(first)}\n{command}".lstrip(), *needs)
