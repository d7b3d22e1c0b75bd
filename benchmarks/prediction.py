"""Predictions and goodness of fit from Python, beside lifelines."""

import itertools
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import nhmodel as nh
from benchmarks.rivals import WEIBULL, weibull_fit
from benchmarks.timing import Row, show, timed


def run() -> Iterator[Row]:
    model, years = nh.load_model("stockholm"), np.linspace(0, 15, 151)
    sizes = itertools.count(8, 0.0371)  # never the same twice, so that no cache helps
    weibull = weibull_fit()
    fitted, woman = weibull(), pd.DataFrame({"log_size": [3.0], "detection": [0]})

    def curve(screens: tuple[float, ...], times: np.ndarray) -> object:
        return nh.predict(model, nh.Patient(next(sizes), screens, [(0, 5)]), times)

    for job, screens, times, target in (
        ("A 151-point curve with its band", (1, 3, 5), years, 0.5),
        ("The same at 1,510 points, with 10 screens", tuple(range(1, 20, 2)), np.linspace(0, 15, 1510), None),
    ):
        rival = partial(fitted.predict_survival_function, woman, times)
        ours, theirs = timed(partial(curve, screens, times), rival, repeats=300)
        yield Row(job, ours, "lifelines' Weibull curve, no band", theirs, target)

    def gain() -> object:
        size = next(sizes)
        return nh.predict_gain(model, *(nh.Patient(size, (1, 3, 5), [(0, stop)]) for stop in (5, 10)))

    yield Row("The gain and time gained at three horizons", *timed(gain, repeats=100))

    for patients in (9716, 97_160):
        cohort = nh.simulate(model, patients, seed=1)
        ours, theirs = timed(partial(nh.assess, model, cohort), weibull_fit(patients), repeats=3)
        yield Row(f"Assess {patients:,} patients", ours, WEIBULL, theirs, 2)

    yield from many_patients()


def many_patients(patients: int = 100_000, looped: int = 1000) -> Iterator[Row]:
    """No two tumours are alike, so nothing is computed once for several. The loop is timed on a sample."""
    for name in ("stockholm", "synthesis"):
        model = nh.load_model(name)
        cohort = nh.simulate(model, patients, seed=1)
        sizes = np.minimum(cohort.diameter_mm, 299) + np.random.default_rng(1).random(patients)
        cohort = replace(cohort, diameter_mm=sizes)
        frame = nh.cohort_table(cohort).drop(columns=["followup_years", "metastasis"])
        sample = [_patient(model, cohort, row) for row in range(looped)]
        together = partial(nh.predict, model, frame, [5, 10])
        ours, loop = timed(together, partial(_one_by_one, model, sample), repeats=1)
        tracemalloc.start()
        together()
        note = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at the peak"
        tracemalloc.stop()
        job = f"Predict {patients:,} rows at two times with intervals, {name}"
        yield Row(job, ours, "a loop over predict", loop * patients / looped, 1 / 20, note)


def _one_by_one(model: nh.Model, patients: list[nh.Patient]) -> None:
    for patient in patients:
        nh.predict(model, patient, [5, 10])


def _patient(model: nh.Model, cohort: nh.Cohort, row: int) -> nh.Patient:
    screens, therapy = cohort.screens_years_before[row], cohort.treatment_for(model).therapy[row]
    return nh.Patient(
        cohort.diameter_mm[row],
        screens[np.isfinite(screens)] if model.takes_screening else None,
        [
            (start, stop)
            for start, stop in zip(therapy.start, therapy.stop, strict=True)
            if np.isfinite(start)
        ],
        {item.column: cohort.columns[item.column][row] for item in model.inputs},
    )


if __name__ == "__main__":
    show(run())
