"""A parameter set: a population of tumours and its links to survival, kept as a JSON file."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from nhmodel.errors import InputError, checked_number
from nhmodel.forecast.metrics import checked_metric
from nhmodel.forecast.survival import MAX_WEEKS, Link
from nhmodel.forecast.tumour import Population
from nhmodel.tables.saved import FileKind, Savable

BUILT_IN = ("paper", "ffcd")
BUILT_IN_FOLDER = Path(__file__).with_name("parameter_sets")


@dataclass(frozen=True, kw_only=True)
class ParameterSet(Savable):
    """Sizes past `scan_weeks`, and survival past `survival_weeks`, are extrapolation."""

    file_kind: ClassVar[FileKind] = FileKind("parameter set", "links", 100_000)

    name: str
    status: Literal["published", "fitted", "fitted to synthetic data"]
    disease: str
    source: str
    scan_weeks: float
    survival_weeks: float
    population: Population
    links: tuple[Link, ...]

    def __post_init__(self) -> None:
        checked_number(self.scan_weeks, "scan_weeks", 0, MAX_WEEKS)
        checked_number(self.survival_weeks, "survival_weeks", 0, MAX_WEEKS)
        if not self.links or len(set(self.metrics)) < len(self.links):
            raise InputError("A parameter set needs at least one link, and at most one for each metric.")

    @property
    def metrics(self) -> list[str]:
        return [link.metric for link in self.links]

    @property
    def label(self) -> str:
        return f"{self.name} ({self.status}), {self.disease}"

    def link(self, metric: str | None = None) -> Link:
        """The link through this metric; by default, the first."""
        if metric is None:
            return self.links[0]
        if checked_metric(metric).name not in self.metrics:
            raise InputError(
                f"The parameter set {self.name} has no link through '{metric}'. "
                f"Choose from {', '.join(self.metrics)}."
            )
        return self.links[self.metrics.index(metric)]


def load_parameter_set(source: str | Path = "paper") -> ParameterSet:
    """Open "paper", "ffcd", or a saved parameter set by its path.

    >>> load_parameter_set().label
    'Krishnan & Friberg 2022 (published), metastatic colorectal cancer'
    """
    return ParameterSet.named(source, BUILT_IN, BUILT_IN_FOLDER)
