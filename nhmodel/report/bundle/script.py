"""The script that makes a bundle again, and the model files that it opens.

Whatever comes from a user enters it only through `_literal`, and never a name or a comment.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

import nhmodel
from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.registry.mapping import Mapping, MappingSource
from nhmodel.breast.fit.result import Fit
from nhmodel.breast.model.file import BUILT_IN, load_model
from nhmodel.breast.model.model import Model
from nhmodel.prognosis.oxford.model import OXFORD, OxfordModel
from nhmodel.report.fit.analyses import Request
from nhmodel.validation.gbsg2 import load_gbsg2
from nhmodel.validation.pooling import PooledValidation
from nhmodel.validation.result import Validation

Result = Fit | Validation | PooledValidation

_OPENING = '''"""Make this bundle again, and check its numbers: python reproduce.py [FOLDER]

It was made with nhmodel {version}. FOLDER holds the cohort's files, and is the current one by default.
"""

import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

import nhmodel as nh
{imports}
HERE = Path(__file__).resolve().parent
FOLDER = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
REMEDY = (
    "Give the folder of the cohort's files. If it was made or changed in Python, or read with a mapping "
    "that is not here, write it under that name with nh.cohort_table(cohort).to_csv(name, index=False)."
)


def read(files, name, digest, **settings):
    """The cohort in these files, if it is the one that was analysed."""
    try:
        cohort = nh.read_cohort([FOLDER / file for file in files], **settings)
    except nh.InputError as error:
        sys.exit(f"{{error}} {{REMEDY}}")
    if cohort.digest != digest:
        sys.exit(f"The patients in {{files}} are not those who were analysed. {{REMEDY}}")
    return replace(cohort, name=name)

'''
_CLOSING = """
with zipfile.ZipFile(HERE / "remade.zip") as remade, remade.open("numbers.csv") as numbers:
    new, old = pd.read_csv(numbers), pd.read_csv(HERE / "numbers.csv")
pd.testing.assert_frame_equal(new, old, rtol=1e-3, atol=1e-12)
print("Wrote remade.zip. Its numbers agree with numbers.csv.")
"""


class Origin(NamedTuple):
    """Where a cohort came from: files, or the model, patients and seed of `simulate`."""

    files: Sequence[str | Path] = ()
    mapping: MappingSource = None
    encoding: str | None = None
    simulated: tuple[Model, int, int] | None = None


class _Code(str):
    """Text that is written into the script as it is."""


@dataclass
class _Writer:
    files: dict[str, str] = field(default_factory=dict)

    def saved(self, name: str, content: str) -> _Code:
        self.files[name] = content
        return _Code(f"HERE / {_literal(name)}")

    def model(self, model: Any) -> Any:
        if isinstance(model, str):
            return model
        if model == OXFORD or (model.name in BUILT_IN and model == load_model(model.name)):
            source = model.name
        else:
            source = self.saved(f"inputs/model-{len(self.files) + 1}.json", model.to_json())
        return _call("nh.load_oxford" if isinstance(model, OxfordModel) else "nh.load_model", source)

    def cohort(
        self, cohort: Cohort, digest: str, origin: Origin, usual_file: str
    ) -> tuple[_Code, dict[str, Any]]:
        """The call that gives the cohort, and the same origin for the bundle that is made again."""
        if origin.simulated:
            model, patients, seed = self.model(origin.simulated[0]), *origin.simulated[1:]
            return _call("nh.simulate", model, patients, seed=seed), {"simulated": (model, patients, seed)}
        if (
            cohort.name == "GBSG2"
            and digest == (gbsg2 := load_gbsg2()).digest
            and {*cohort.columns} <= {*gbsg2.columns, "entry_years"}
        ):
            return _call("nh.load_gbsg2"), {}
        named = [cohort.name if PurePath(cohort.name).suffix[1:].isalnum() else usual_file]
        files = [PurePath(file).name for file in origin.files or named]
        mapping = origin.mapping and self.saved("inputs/mapping.json", Mapping.of(origin.mapping).to_json())
        settings = {"mapping": mapping or None, "encoding": origin.encoding}
        endpoint = None if cohort.endpoint == Cohort.endpoint else cohort.endpoint
        return _call("read", files, cohort.name, digest, **settings, endpoint=endpoint), {
            "files": files,
            **settings,
        }


def script_files(
    result: Result, origin: Origin, analyses: Sequence[Request], options: dict[str, Any]
) -> dict[str, str]:
    """reproduce.py, and what it opens beside the cohort. `options` are further arguments of `bundle`."""
    writer, lines = _Writer(), []
    for number, (cohort, digest) in enumerate(_cohorts(result), 1):
        usual_file = "cohort.csv" if number == 1 else f"cohort-{number}.csv"
        code, again = writer.cohort(cohort, digest, origin if number == 1 else Origin(), usual_file)
        lines.append(f"cohort_{number} = {code}")
        options = options | again if number == 1 else options
    names = [_Code(f"cohort_{number}") for number in range(1, len(lines) + 1)]
    lines.append(
        f"result = {_fit(result, writer) if isinstance(result, Fit) else _validation(result, names, writer)}"
    )
    if analyses:
        requests = [_call("Request", each.kind, **each.settings) for each in analyses]
        lines.append(f"analyses = [(request, analyse(result, request)) for request in {_literal(requests)}]")
        options = options | {"analyses": _Code("analyses")}
    lines.append(_call("nh.bundle", _Code("result"), _Code('HERE / "remade.zip"'), **options))
    imports = "from nhmodel.report.fit.analyses import Request, analyse\n" * bool(analyses)
    opening = _OPENING.format(version=nhmodel.__version__, imports=imports)
    return {"reproduce.py": "\n".join([opening, *lines, _CLOSING]), **writer.files}


def _cohorts(result: Result) -> list[tuple[Cohort, str]]:
    """Each with the digest of all of its patients, some of whom a fit may have left out."""
    if isinstance(result, Fit):
        return [(result.cohort, result.plan.cohort_digest)]
    cohorts = result.cohorts if isinstance(result, PooledValidation) else [result.request.cohort]
    return [(cohort, cohort.digest) for cohort in cohorts]


def _fit(result: Fit, writer: _Writer) -> _Code:
    """The call as it was made. A schedule may have been assumed before it, on the cohort."""
    options = vars(result.plan.options) | {"assume_therapy": result.cohort.assumed_therapy}
    return _call("nh.fit", writer.model(result.plan.given), _Code("cohort_1"), **options, name=result.name)


def _validation(result: Validation | PooledValidation, cohorts: list[_Code], writer: _Writer) -> _Code:
    request = (result.first if isinstance(result, PooledValidation) else result).request
    settings = {
        "models": [writer.model(model) for model in request.models],
        "years": request.years,
        "given_years": request.given_years or None,
        "assume_therapy": request.assume_therapy,
        "predictions": request.predictions or None,
        "competing_death": request.competing_death or None,
        "since_2000": request.since_2000,
    }
    if isinstance(result, PooledValidation):
        return _call("nh.validate_cohorts", cohorts, **settings, by=result.by)
    return _call("nh.validate", cohorts[0], **settings)


def _call(function: str, *arguments: Any, **named: Any) -> _Code:
    """A named argument that is None is left out."""
    words = [
        *map(_literal, arguments),
        *(f"{name}={_literal(x)}" for name, x in named.items() if x is not None),
    ]
    if len(line := f"{function}({', '.join(words)})") <= 90:
        return _Code(line)
    return _Code("".join([f"{function}(\n", *(f"    {word},\n" for word in words), ")"]))


def _literal(value: Any) -> str:
    if isinstance(value, _Code):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float | np.floating):
        return repr(float(value)) if np.isfinite(value) else f"float('{value}')"
    return repr(
        int(value) if isinstance(value, np.integer) else value if isinstance(value, int) else str(value)
    )
