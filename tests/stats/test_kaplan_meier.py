"""Kaplan–Meier curves against lifelines."""

import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from nhmodel.stats.kaplan_meier import kaplan_meier

TIMES = np.arange(0, 14, 0.25)


def spells(seed, late):
    """With many ties, also between an entry and an event."""
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 4, 80) * late
    return start + rng.integers(1, 9, 80), rng.random(80) < 0.4, start


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_curve_and_its_band_are_those_of_lifelines(seed, late):
    stop, event, start = spells(seed, late)
    theirs = KaplanMeierFitter().fit(stop, event, entry=start, timeline=TIMES)
    ours = kaplan_meier(stop, event, start if late else None).at(TIMES)
    assert ours.estimate == pytest.approx(theirs.survival_function_.iloc[:, 0])
    assert pytest.approx(theirs.confidence_interval_.to_numpy()) == np.array(ours[1:]).T


def test_a_weight_counts_as_so_many_copies_and_takes_the_band_away():
    stop, event, start = spells(4, late=True)
    copies = np.arange(80) % 4
    theirs = KaplanMeierFitter().fit(stop.repeat(copies), event.repeat(copies), entry=start.repeat(copies))
    ours = kaplan_meier(stop, event, start, copies / 7).at(TIMES)
    assert ours.estimate == pytest.approx(theirs.predict(TIMES))
    assert np.isnan([ours.lower, ours.upper]).all()


def test_it_is_one_with_no_event_and_zero_once_all_at_risk_have_had_it():
    assert np.array(kaplan_meier([1, 2], [0, 0]).at([0, 3])).tolist() == [[1, 1]] * 3
    assert np.array(kaplan_meier([1, 5, 6], [1, 1, 0], [0, 3, 3]).at([0.5, 2, 7])).tolist() == [[1, 0, 0]] * 3
