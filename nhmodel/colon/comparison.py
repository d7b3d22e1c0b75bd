"""Every model fitted to one table, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nhmodel.colon.families import FAMILIES, WIDENED, TwoPathwayFamily, family_named
from nhmodel.colon.fitting import SAME_DEVIANCE, STARTS, check_fittable, fit_incidence, polished
from nhmodel.colon.incidence import Incidence
from nhmodel.colon.msi_share import fit_msi_shares, msi_share
from nhmodel.colon.paper import published_column
from nhmodel.colon.result import Expectation, IncidenceFit
from nhmodel.shown import Shown
from nhmodel.stats.mle import Progress


@dataclass(frozen=True, eq=False)
class Comparison(Shown):
    """Fits by model name. `msi_points` are the widened two-pathway fits at fixed shares of MSI cases."""

    shown_by = "nhmodel.report.colon.comparison:colon_report"

    table: Incidence
    fits: Mapping[str, IncidenceFit]
    msi_points: Mapping[float, np.ndarray] = field(default_factory=dict)

    @cached_property
    def columns(self) -> dict[str, Expectation]:
        """The fits, and the paper's predicted column if the table has one."""
        paper = published_column(self.table)
        return {**self.fits, **({paper.name: paper} if paper else {})}

    @property
    def best(self) -> IncidenceFit:
        return min(self.fits.values(), key=lambda fit: fit.aic)

    @property
    def two_pathway_fits(self) -> list[IncidenceFit]:
        """The lowest AIC first."""
        fits = (fit for fit in self.fits.values() if isinstance(fit.family, TwoPathwayFamily))
        return sorted(fits, key=lambda fit: fit.aic)

    def is_of(self, table: Incidence) -> bool:
        """Whether these fits are to that table, with the same groups fitted in the same way."""
        ours = self.table
        arrays = ("edges", "person_years", "cases", "fitted")
        return (ours.name, ours.observation) == (table.name, table.observation) and all(
            np.array_equal(getattr(ours, name), getattr(table, name)) for name in arrays
        )

    def only(self, models: Sequence[str]) -> "Comparison":
        names = _names(models)
        points = self.msi_points if WIDENED.name in names else {}
        return Comparison(self.table, {name: self.fits[name] for name in names}, points)

    def estimates(self) -> pd.DataFrame:
        """A row for each model and parameter, with an interval only where the table identifies it."""
        return pd.concat(
            {name: fit.summary() for name, fit in self.fits.items()}, names=["model"]
        ).reset_index()

    def summary(self) -> pd.DataFrame:
        """A row for each model, the lowest AIC first. `informed` counts the combinations of parameters that
        the data set, and `risk` is the chance of a tumour by the end of the last fitted group."""
        rows = []
        for column in sorted(self.columns.values(), key=lambda column: column.aic):
            row = {"model": column.name, "parameters": column.parameters, "deviance": column.deviance}
            row |= {"aic": column.aic, "p_value": column.p_value}
            if fit := self.fits.get(column.name):
                row |= {"informed": fit.informed, "risk": fit.risk, "converged": fit.converged}
                row |= {"starts": fit.starts, "starts_agreeing": fit.agreeing}
            rows.append(row)
        return pd.DataFrame(rows).astype(dict.fromkeys(("informed", "starts", "starts_agreeing"), "Int64"))

    def by_age(self) -> pd.DataFrame:
        """By age group: each model's expected cases and deviance residual, or NaN if it is not fitted."""
        table = self.table
        frame = pd.DataFrame({"age_group": table.groups, "person_years": table.person_years})
        frame["cases"] = table.cases.astype(int)
        for name, column in self.columns.items():
            frame.loc[table.fitted, f"expected_{name}"] = column.expected
            frame.loc[table.fitted, f"residual_{name}"] = column.residuals
        return frame

    @cached_property
    def msi_profile(self) -> pd.DataFrame:
        """The least deviance found at each share of MSI cases, with the free fit among them."""
        points = [*self.msi_points.values(), self.fits[WIDENED.name].point] if self.msi_points else []
        rows = [
            (msi_share(self.table, WIDENED, point), IncidenceFit.at(self.table, WIDENED, point).deviance)
            for point in points
        ]
        return pd.DataFrame(sorted(rows), columns=["msi_share", "deviance"])


def compare_models(
    table: Incidence,
    models: Sequence[str] = tuple(FAMILIES),
    starts: int = STARTS,
    seed: int = 0,
    *,
    progress: Progress | None = None,
) -> Comparison:
    """Fit each model. The widened two-pathway model also gets a profile of the share of MSI cases.

    >>> from nhmodel.colon.reading import seer
    >>> summary = compare_models(seer(), ["armitage-doll", "4-stage"]).summary()
    >>> summary[["model", "aic"]].round(1).values.tolist()
    [['4-stage', 51.4], ['paper', 538.8], ['armitage-doll', 3960.7]]
    """
    names = _names(models)
    check_fittable(table)
    costs = [1 if len(FAMILIES[name].parameters) < 5 else 10 for name in names] + [
        20 * (WIDENED.name in names)
    ]
    marks = np.cumsum([0, *costs]) / sum(costs)

    def part(number: int) -> Progress | None:
        low, high = marks[number : number + 2]
        return (lambda done, message: progress(low + done * (high - low), message)) if progress else None

    fits: dict[str, IncidenceFit] = {}
    for number, name in enumerate(names):
        nested = [fits["two-pathway"].point] if name == WIDENED.name and "two-pathway" in fits else []
        fits[name] = fit_incidence(
            table, name, starts=starts, seed=seed, also_from=nested, progress=part(number)
        )
    if WIDENED.name not in fits:
        return Comparison(table, fits)

    free = fits[WIDENED.name]
    points = fit_msi_shares(table, WIDENED, free.point, starts // 4, seed, part(len(names)))
    rival = min(
        (IncidenceFit.at(table, WIDENED, point) for point in points.values()), key=lambda fit: fit.deviance
    )
    if rival.deviance < free.deviance:  # a search with the share held found what the free ones missed
        better = polished(table, WIDENED, rival.point)
        agreeing = 1 + free.agreeing * (free.deviance < better.deviance + SAME_DEVIANCE)
        fits[WIDENED.name] = replace(better, starts=free.starts + 1, agreeing=agreeing)
    return Comparison(table, fits, points)


def _names(models: Sequence[str]) -> list[str]:
    chosen = {
        family_named(name).name for name in ([models] if isinstance(models, str) else models or FAMILIES)
    }
    return [name for name in FAMILIES if name in chosen]
