"""A fit's covariates: a menu of columns for each target, and a box for formulas."""

import re
from collections.abc import Collection
from typing import Any

import param

from dashboard.forms.parameters import multiple_menu
from dashboard.inputs.cohort import ModelOnCohortView
from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.fit.terms import covariate_choices
from nhmodel.breast.model.covariates import SHIFTED
from nhmodel.breast.model.model import Model

_EXAMPLES = {
    "seeding": "Such as nodes or grade. log1p is ln(1 + value).",
    "growth": "Such as grade or ER status.",
    "sensitivity": "Such as breast density.",
    "therapy": "Such as the kind of drug.",
    "dormancy": "Such as grade.",
}
_Menus: Any = type(
    "Menus",
    (ModelOnCohortView,),
    {target: multiple_menu(label=f"Covariates on {target}", doc=_EXAMPLES.get(target)) for target in SHIFTED},
)


class CovariatesView(_Menus):
    formulas = param.String(
        label="Formulas",
        doc="Further terms, such as seeding: log(age) + nodes*er; growth: C(grade). A natural spline is "
        "cr(age, df=3), and arithmetic goes in I(), as in I(age > 50).",
    )

    def terms(self) -> tuple[str, ...]:
        """As `fit` takes them."""
        chosen = [f"{target}:{term}" for target in SHIFTED for term in getattr(self, target)]
        typed = [part.strip() for part in re.findall(r"(?:`[^`]*`|[^;])+", self.formulas)]
        return (*chosen, *filter(None, typed))

    def settle_covariates(
        self, model: Model, cohort: Cohort | None, new: bool, targets: Collection[str]
    ) -> None:
        """They start as a `new` model has them. Only the `targets` get columns to choose from."""
        own = {
            target: list(
                dict.fromkeys(c.group for c in model.covariates if c.target == target and not c.written)
            )
            for target in SHIFTED
        }
        if new:
            written = dict.fromkeys(f"{c.target}:{c.written}" for c in model.covariates if c.written)
            self.param.update(own, formulas="; ".join(written))
        if cohort is not None:
            choices = covariate_choices(cohort)
            for target in SHIFTED:
                self.offer(target, {term: term for term in (*own[target], *choices) if target in targets})
