"""One woman's plans, view, command and printed pages; and the model against the trials."""

import itertools
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import nhmodel as nh
from benchmarks.commands import NHMODEL
from benchmarks.rivals import weibull_fit
from benchmarks.timing import Row, show, timed
from nhmodel.breast.assess.cohort_curves import cohort_survival
from tests.dashboard.waiting import opened

_LIFELINES = "lifelines' Weibull curves for as many arms, with no ranges or competing death"


def run() -> Iterator[Row]:
    model, weibull = nh.load_model("stockholm"), weibull_fit()()
    sizes = (20 + count / 1000 for count in itertools.count())  # so that no cache has seen her

    def outlook(screens: tuple | None, therapy: list, plans: list, years: list) -> Callable:
        return lambda: nh.compare_plans(
            model, nh.Visit(nh.Patient(next(sizes), screens, therapy), age_at_diagnosis=60), plans, years
        )

    def curves(arms: int, years: int) -> Callable[[], object]:
        rows = pd.DataFrame({"log_size": [np.log(20)] * arms, "detection": 0})
        return lambda: weibull.predict_survival_function(
            rows, times=np.linspace(0, years, 10 * years + 1), conditional_after=[5] * arms
        )

    usual = outlook((1, 3, 5), [(0, 5)], [2, 5], [5, 10, 15])
    largest = outlook(None, [(n / 2, n / 2 + 0.4) for n in range(10)], [1, 2, 5, 10], [5, 10, 20, 30])
    for job, ours, rival, target in (
        ("stockholm: 3 plans to 15 years, with survival and ranges", usual, curves(3, 15), 0.5),
        ("5 plans to 30 years, 10 breaks, unknown history", largest, curves(10, 30), None),
    ):
        seconds = timed(lambda ours=ours: ours().table, rival, repeats=30, clock=time.process_time)
        yield Row(job, seconds[0], _LIFELINES, seconds[1], target)

    yield from _synthesis(sizes)
    yield from _trials(model, sizes)


def _synthesis(sizes: Iterator[float]) -> Iterator[Row]:
    model, session = nh.load_model("synthesis"), opened("view=patient")
    view = session.pane.view

    def outlook(**known: int) -> Any:
        patient = nh.Patient(next(sizes), therapy=[(0, 5)])
        return nh.compare_plans(model, nh.Visit(patient, age_at_diagnosis=60, **known))  # type: ignore[arg-type]

    def move(**known: float | None) -> None:
        view.param.update(diameter=next(sizes), **known)

    known = outlook(nodes=2, grade=2)
    report, notes = nh.patient_report(known), nh.patient_notes(known)
    jobs = {
        "synthesis: 4 plans to 15 years, with survival and ranges": lambda: outlook(nodes=2, grade=2).counts,
        "the same, with unknown nodes and grade": lambda: outlook().counts,
        "the view, for a slider move": lambda: move(nodes=2, grade=2, years_since=5),
        "the view, with unknown nodes and grade": lambda: move(nodes=None, grade=None, years_since=5),
        "the view, for a move of today, which changes every plan": lambda: move(
            nodes=2, grade=2, years_since=next(sizes) - 15
        ),
        "her take-home sheet": report.to_html,
        "the page for her notes": notes.to_html,
        "CTS5 for 100,000 women": lambda: nh.cts5(diameter_mm=np.full(100_000, 20), nodes=1, grade=2, age=60),
        "PREDICT v3 for 100,000 women": lambda: nh.predict_v3(
            diameter_mm=np.full(100_000, 20), nodes=1, age=60
        ),
    }
    yield from map(Row, jobs, timed(*jobs.values(), clock=time.process_time))
    session.close()
    command = [NHMODEL, "patient", "--age=60", "--diameter=25", "--nodes=2", "--grade=2"]
    (seconds,) = timed(
        lambda: subprocess.run(command, check=True, capture_output=True), repeats=3, clock=_children
    )
    yield Row("nhmodel patient, from a cold start", seconds)


def _children() -> float:
    return os.times().children_user + os.times().children_system


def _trials(model: nh.Model, unseen: Iterator[float]) -> Iterator[Row]:
    def arm_by_arm() -> object:
        cohort = replace(nh.simulate(model, seed=1), therapy=None)
        arms = map(cohort.assuming_therapy, ((), [(0, 5)], [(0, 10)]))
        return [cohort_survival(model, arm, np.arange(21)).mean(axis=0) for arm in arms]

    first, again, rival = timed(
        lambda: nh.compare_trials(model.edit(gamma_rate=next(unseen) / 10)).table,
        lambda: nh.compare_trials(model.edit(carryover_slowing=next(unseen) / 15), carryover=True).table,
        arm_by_arm,
        repeats=3,
        clock=time.process_time,
    )
    beside = "every woman's curve in each arm, with no intervals"
    yield Row("the trials, for a new model", first, beside, rival)
    yield Row("the trials, for a new carryover", again, beside, rival, 0.5)


if __name__ == "__main__":
    show(run())
