"""Sharing work between tumours and between treatments changes no curve."""

from dataclasses import replace

import numpy as np
import pytest

import nhmodel as nh
from nhmodel.breast.model.patient import treatment_of
from nhmodel.breast.predict import steps
from nhmodel.breast.predict.curves import crossed, curves

SYNTHESIS = nh.load_model("synthesis")
SLOWED = SYNTHESIS.edit(chemotherapy_share=0, therapy_slowing=1.5)
YEARS = [0, 1.3, 5, 9.99, 17]
SCHEDULES = [(), [(0, 5)], [(0.1, 2.3, "tamoxifen"), (2.4, 8.7, "AI")]]


def woman(size=20, nodes=2, therapy=((0, 5),), **more):
    return nh.Patient(size, None, therapy, {"nodes": nodes, "grade": 2}, **more)


@pytest.mark.parametrize("model", [SYNTHESIS, SLOWED, nh.load_model("stockholm")], ids=lambda m: m.label)
@pytest.mark.parametrize("more", [0, 6], ids=["shared edges", "own edges"])
def test_every_tumour_on_every_treatment_is_each_pair_alone(model, more):
    women = [woman(8, 0), woman(22, 3), woman(60, 9)]
    schedules = SCHEDULES + [[(0.07 * n, 3.1 + n)] for n in range(more)]
    treatment = treatment_of([woman(therapy=each) for each in schedules])
    together = crossed(model, women, treatment).survival(YEARS, 1)
    alone = [
        [curves(model, [replace(her, therapy=each)]).survival(YEARS, 1)[:, 0] for each in schedules]
        for her in women
    ]
    np.testing.assert_allclose(together, np.moveaxis(alone, 2, 0), atol=1e-6)


def test_remembered_steps_serve_only_the_treatment_and_values_that_made_them(monkeypatch):
    questions = [
        (SYNTHESIS, woman(), YEARS),
        (SYNTHESIS, woman(45, 7), YEARS),
        (SYNTHESIS, woman(), [0, 1.4, 5, 9.99, 17]),
        (SYNTHESIS, woman(therapy=[(0, 5, "AI")]), YEARS),
        (SYNTHESIS, woman(chemotherapy=True), YEARS),
        (SYNTHESIS.edit(vulnerable_years=2), woman(), YEARS),
        (replace(SYNTHESIS, carryover=False), woman(), YEARS),
        (replace(SYNTHESIS, covariance=None), woman(), YEARS),
    ]
    in_turn = [nh.predict(*question) for question in questions]
    monkeypatch.setattr(steps, "_MOST_REMEMBERED", 0)
    assert all(nh.predict(*question).equals(got) for question, got in zip(questions, in_turn, strict=True))
