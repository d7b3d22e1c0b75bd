"""Second opinions from PREDICT v3, CTS5 and Pan et al., each beside our own answer to the same question."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.model.treatment import Episodes
from nhmodel.breast.predict.as_taken import on_drug
from nhmodel.breast.predict.curves import crossed
from nhmodel.breast.predict.prediction import labelled
from nhmodel.prognosis import predict, trial_figures
from nhmodel.prognosis.other_causes import PUBLISHED_AGES
from nhmodel.trials.results import LATE_GROUPS
from nhmodel.visit.choices import COURSE_YEARS, course_left, own_drug
from nhmodel.visit.evidence import cts5_finding
from nhmodel.visit.notation import plan_episodes
from nhmodel.visit.outcomes import outcomes
from nhmodel.visit.plans import MAIN_MODEL, PlanComparison
from nhmodel.visit.visit import Visit

# Assumed: two figures disagree if they differ by more than 1 per 100, and by a fifth of the rarer outcome.
APART_PER_100, APART_SHARE = 1, 0.2

_PAN_NODES = {"no nodes": 0, "1–3 nodes": 2, "4–9 nodes": 6}  # assumed, if hers are unknown
_BY_GRADE = {group.name: group.per_100 for group in LATE_GROUPS}
_CHEMOTHERAPY_GENERATION = 3  # assumed


@dataclass(frozen=True)
class Opinion:
    """Women per 100, from `start` to `stop` years from today. If a source does not apply, `note` says why."""

    source: str
    outcome: str = ""
    start: float = np.nan
    stop: float = np.nan
    theirs: float = np.nan
    ours: float = np.nan
    note: str = ""

    @property
    def verdict(self) -> str:
        """Whether theirs is 'higher' or 'lower' than ours, or 'close'."""
        gap = self.theirs - self.ours
        if np.isnan(gap):
            return ""
        rarer = min(self.theirs, self.ours, 100 - self.theirs, 100 - self.ours)
        if abs(gap) <= max(APART_PER_100, APART_SHARE * rarer):
            return "close"
        return "higher" if gap > 0 else "lower"


_Published = tuple[Opinion, int | None]  # in years after diagnosis, with the positive nodes that it is for


def second_opinions(outlook: PlanComparison) -> pd.DataFrame:
    """PREDICT v3, CTS5 and Pan et al. for her, in women per 100 and years from today, beside our figure.

    The sources know only five or ten years of therapy, so both sides are for five years in all unless the
    outcome says otherwise. Like CTS5 and Pan et al., our figure for them leaves out other deaths.

    >>> import nhmodel as nh
    >>> visit = Visit(nh.Patient(25, therapy=[(0, 5)]), age_at_diagnosis=60, nodes=2, grade=2)
    >>> second_opinions(nh.compare_plans(nh.load_model("synthesis"), visit)).source.unique().tolist()
    ['PREDICT v3.1', 'PREDICT v3.2', 'CTS5', 'Pan et al.']
    """
    rows = opinions(outlook)
    names = ("source", "outcome", "start", "stop", "theirs", "ours", "verdict", "note")
    return labelled(outlook.model, **{name: np.array([getattr(row, name) for row in rows]) for name in names})


def opinions(outlook: PlanComparison) -> list[Opinion]:
    if outlook.visit.er_negative:
        return [
            Opinion(name, note="applies here only to ER-positive cancer")
            for name in ("PREDICT v3", "CTS5", "Pan et al.")
        ]
    usual = _on_usual_course(outlook.visit)
    return [*_predict(outlook, usual), *_late(outlook, usual, [_cts5(outlook.visit), *_pan(outlook)])]


def _on_usual_course(visit: Visit) -> Visit:
    """Her own therapy so far if it is near enough to five years from diagnosis, or else just that."""
    due = min(visit.years_since_diagnosis, COURSE_YEARS)
    if abs(visit.years_of_therapy - due) <= 0.5:
        return visit
    return replace(visit, patient=replace(visit.patient, therapy=((0, due),)), drug=visit.current_drug)


def _course(outlook: PlanComparison, visit: Visit, beyond: float = 0) -> Episodes:
    return on_drug(plan_episodes(course_left(visit) + beyond), own_drug(outlook.model, visit))


def _predict(outlook: PlanComparison, visit: Visit) -> list[Opinion]:
    today, (youngest, oldest) = visit.years_since_diagnosis, PUBLISHED_AGES
    if note := (
        ("needs her nodes" if visit.nodes is None else "")
        or ("" if today < predict.LAST_YEAR - 1 else f"ends {predict.LAST_YEAR} years after diagnosis")
        or ("" if youngest <= visit.age_at_diagnosis <= oldest else f"covers ages {youngest} to {oldest}")
    ):
        return [Opinion("PREDICT v3", note=note)]
    ahead = predict.LAST_YEAR - today
    ours = [np.nan] * 3
    if outlook.assumed.death:
        assumed = replace(outlook.assumed, takes_all=not outlook.model.eliminates, other_deaths=True)
        plans = [_course(outlook, visit, beyond) for beyond in (0, 5)]
        grid = np.linspace(0, ahead, round(10 * ahead) + 1)
        figures, *_ = outcomes(outlook.model, visit, plans, grid, assumed, rough=True).values()
        ours = [
            figures[name].estimate[plan, -1]
            for name, plan in (("breast_death", 0), ("alive", 0), ("survival_gain", 1))
        ]
    extends = today <= COURSE_YEARS + 1 and outlook.model.takes_therapy
    names = ["breast cancer death", "alive", *["extra alive with 10 years of therapy"] * extends]
    note = "; ".join(
        [predict.STATUS, *["takes chemotherapy to be third-generation"] * bool(visit.patient.chemotherapy)]
    )
    detected: dict[Any, Any] = {"screen": 1, "symptomatic": 0, None: None}
    rows = []
    for version in predict.VERSIONS:
        result = predict.predict_v3(
            age=visit.age_at_diagnosis,
            diameter_mm=visit.patient.diameter_mm,
            nodes=visit.nodes,
            grade=visit.grade,
            screen_detected=detected[visit.detection],
            endocrine_years=[5, 10],
            chemotherapy_generation=_CHEMOTHERAPY_GENERATION * bool(visit.patient.chemotherapy),
            years=predict.LAST_YEAR,
            given_years=today,
            version=version,
        )
        theirs = result.breast_death[0], result.overall_survival[0], np.diff(result.overall_survival)[0]
        rows += [
            Opinion(f"PREDICT v{version}", name, 0, ahead, 100 * float(share), float(own), note)
            for name, share, own in zip(names, theirs, ours, strict=False)
        ]
    return rows


def _cts5(visit: Visit) -> _Published:
    finding = cts5_finding(visit)
    if finding.stopping is None:
        return Opinion("CTS5", note=finding.note), None
    return Opinion("CTS5", "distant recurrence", 5, 10, finding.stopping, note=finding.note), visit.nodes


def _pan(outlook: PlanComparison) -> list[_Published]:
    visit = outlook.visit
    groups = trial_figures.late_risks(visit.patient.diameter_mm, visit.nodes)
    if not groups or visit.years_since_diagnosis >= 19:
        return [
            (Opinion("Pan et al.", note="covers up to 50 mm, 9 nodes and 20 years after diagnosis"), None)
        ]
    rows = []
    for group in groups:
        known = visit.nodes is not None
        outcome = "distant recurrence" + ("" if known else f", if {group.nodes}")
        graded = f"{group.size}, {group.nodes}, grade {visit.grade}"
        risk = _BY_GRADE.get(graded, group.per_100)
        whom = graded if known and graded in _BY_GRADE else group.size + f", {group.nodes}" * known
        note = f"the average for {whom}; {trial_figures.PAN_ERA}"
        note += "; our model was fitted to it" * (outlook.model.name == MAIN_MODEL)
        nodes = visit.nodes if known else _PAN_NODES[group.nodes]
        rows.append((Opinion("Pan et al.", outcome, 5, 20, risk, note=note), nodes))
    return rows


def _late(outlook: PlanComparison, visit: Visit, published: list[_Published]) -> list[Opinion]:
    """Turn years after diagnosis into years from today, and add our risk on stopping at five years."""
    model, today = outlook.model, visit.years_since_diagnosis
    stops = [row.stop for row, _ in published if row.outcome]
    if not stops:
        return [row for row, _ in published]
    start, (screens, *_) = max(COURSE_YEARS, today), visit.histories(model).values()
    counts = list(dict.fromkeys(nodes for row, nodes in published if row.outcome))
    shares, women = zip(*(replace(visit, nodes=n).possibilities(model, screens) for n in counts), strict=True)
    treatment = visit.treatment([_course(outlook, visit)], model)
    each = crossed(model, [*chain(*women)], treatment, fine=False, intervals=False).survival(stops, start)
    free = shares[0] @ each.reshape(len(counts), -1, len(stops))

    def with_ours(row: Opinion, nodes: int | None) -> Opinion:
        left = (row.stop - start) / (row.stop - row.start)
        return replace(
            row,
            start=start - today,
            stop=row.stop - today,
            theirs=100 - 100 * (1 - row.theirs / 100) ** left,
            ours=100 * float(1 - free[counts.index(nodes), stops.index(row.stop)]),
            note=row.note + "; scaled to the years that remain, at a steady rate" * (left < 1),
        )

    return [with_ours(row, nodes) if row.outcome else row for row, nodes in published]
