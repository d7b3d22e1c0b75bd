"""The choice of a cohort: a built-in one, a simulated one, or the visitor's own files."""

from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

import param

from dashboard.forms.parameters import menu
from dashboard.importing.cohort_picker import CohortPicker
from dashboard.inputs.model import ModelView
from dashboard.jobs.jobs import Waiting
from dashboard.page.view import GIVE_AGAIN, Needed, View
from dashboard.state.fits import OWN
from dashboard.state.workspace import Workspace
from nhmodel.breast.cohort.cohort import MAX_PATIENTS, Cohort
from nhmodel.breast.model.file import load_model
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.notation import parse_therapy
from nhmodel.breast.model.treatment import Episodes
from nhmodel.breast.simulate.cohorts import simulate
from nhmodel.errors import InputError, checked_count
from nhmodel.stats.replicates import MAX_SEED
from nhmodel.validation.gbsg2 import load_gbsg2

EXAMPLE, GBSG2, FILE, SIMULATED = "example", "gbsg2", "file", "simulated?"
MAX_SIMULATED = MAX_PATIENTS // 10
_EXAMPLE_MODEL, _EXAMPLE_SEED = "stockholm", 1

shared_gbsg2 = cache(load_gbsg2)


class Simulation(NamedTuple):
    """The arguments of `simulate`."""

    model: Model
    patients: int
    seed: int


@cache
def example_cohort() -> Cohort:
    return simulate(load_model(_EXAMPLE_MODEL), seed=_EXAMPLE_SEED)


def simulated(model: str, patients: int, seed: int) -> str:
    """The key of a simulated cohort, from which any visitor can draw it again."""
    return SIMULATED + urlencode({"model": model, "patients": patients, "seed": seed})


def cohort_menu(default: str) -> param.Selector:
    return menu(
        default, label="Cohort", doc="A built-in cohort, or the file that you give here or under Data."
    )


class CohortView(View):
    """Put "cohort" and `picker` among the controls."""

    cohort = cohort_menu(EXAMPLE)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.picker = CohortPicker(workspace.imports, self._files_given)

    def chosen_cohort(self) -> Cohort:
        """Within `report`. No other cohort ever stands in for a file that is absent or unconfirmed."""
        if (simulation := self.simulation()) is not None:
            return self.workspace.jobs.result("cohort", simulate, simulation, "Simulating", True, False)
        if self.cohort != FILE:
            return example_cohort() if self.cohort == EXAMPLE else shared_gbsg2()
        imports = self.workspace.imports
        if not imports.files:
            raise Needed(GIVE_AGAIN)
        imports.read()
        if imports.cohort is None:
            raise Needed("Your file leaves questions open. Answer them under the file.")
        if not imports.confirmed:
            raise Needed("Check the columns proposed for your file, and press “Use this cohort”.")
        return imports.cohort

    def cohort_at_hand(self) -> Cohort | None:
        with suppress(InputError, Waiting):
            return self.chosen_cohort()
        return None

    def has_public_columns(self) -> bool:
        """Whether a column that is chosen now is surely none of hers. Until a cohort is read, it may be."""
        return self.cohort != FILE and OWN not in self.cohort and self.cohort_at_hand() is not None

    def simulation(self) -> Simulation | None:
        if not self.cohort.startswith(SIMULATED):
            return None
        given = dict(parse_qsl(self.cohort.removeprefix(SIMULATED)))
        return Simulation(
            self.workspace.fits.model(given.get("model", "")),
            checked_count(given.get("patients"), "The number of patients", 1, MAX_SIMULATED),
            checked_count(given.get("seed"), "The seed", 0, MAX_SEED),
        )

    def origin(self) -> dict[str, Any]:
        """How to get the chosen cohort again, as arguments of `bundle_bytes`.

        These are `files` and `mapping`, or else `simulated`, which is None for a real cohort that ships.
        """
        imports = self.workspace.imports
        if self.cohort == FILE and imports.review:
            files = [file.name for file in imports.files]
            return {"files": files, "mapping": imports.review.proposal.mapping}
        if self.cohort == EXAMPLE:
            return {"simulated": Simulation(load_model(_EXAMPLE_MODEL), len(example_cohort()), _EXAMPLE_SEED)}
        return {"simulated": self.simulation()}

    def settle(self) -> None:
        super().settle()
        options = {"Synthetic example": EXAMPLE} if self.param.cohort.default == EXAMPLE else {}
        options |= {"GBSG2 trial (real)": GBSG2}
        if self.workspace.imports.files or self.cohort == FILE:
            options["My file"] = FILE
        with suppress(InputError):
            if drawn := self.simulation():
                options[f"Simulated: {drawn.patients:,} from {drawn.model.name}"] = self.cohort
        self.offer("cohort", options)

    def draw_components(self) -> None:
        self.picker.draw(self.cohort == FILE)

    def _files_given(self) -> None:
        self.cohort = FILE if self.workspace.imports.files else self.param.cohort.default
        self.workspace.changed()


class ModelOnCohortView(ModelView, CohortView):
    """A model with a therapy effect needs a schedule for a cohort that has no therapy dates."""

    assumed_therapy = param.String(
        label="Therapy to assume for everyone",
        doc="This cohort has no therapy dates. Give years after diagnosis, such as 0-5, or none.",
    )

    def hidden(self) -> set[str]:
        cohort = self.cohort_at_hand()
        needed = bool(self.assumed_therapy) if cohort is None else self._needs_schedule(cohort)
        return super().hidden() | (set() if needed else {"assumed_therapy"})

    def schedule_for(self, cohort: Cohort) -> Episodes | None:
        """The schedule that she has typed, if the model needs one."""
        typed = self._needs_schedule(cohort) and self.assumed_therapy.strip()
        return parse_therapy(typed) if typed else None

    def _needs_schedule(self, cohort: Cohort) -> bool:
        return self.chosen_model.takes_therapy and cohort.therapy is None
