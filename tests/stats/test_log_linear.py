import math

import numpy as np
import pytest
from scipy.special import softmax, stdtrit

from stereogaze.stats.log_linear import CountGrid, estimate_weight_intervals, fit_weights


def create_grids(weights, grid_count, seed, weight_sd=0):
    rng, grids = np.random.default_rng(seed), []
    for _ in range(grid_count):
        terms = rng.normal(size=(len(weights), rng.integers(30, 60)))
        probabilities = softmax(rng.normal(weights, weight_sd) @ terms)
        grids.append(CountGrid(terms, rng.multinomial(200, probabilities).astype(float)))
    return grids


def test_two_cells_give_the_log_odds():
    grid = CountGrid(np.array([[1.0, 0.0]]), np.array([30.0, 10.0]))
    assert fit_weights([grid]) == pytest.approx([math.log(3)], abs=1e-4)


def test_known_weights_are_recovered():
    assert fit_weights(create_grids([1, -0.5, 0], 50, 0)) == pytest.approx([1, -0.5, 0], abs=0.03)


def test_intervals_equal_those_of_a_jackknife_with_refits():
    grids = create_grids([0.5, -0.2], 30, 1, weight_sd=0.3)
    refits = np.array([fit_weights(grids[:index] + grids[index + 1 :]) for index in range(30)])
    expected = stdtrit(29, 0.975) * math.sqrt(29) * refits.std(axis=0)
    intervals = estimate_weight_intervals(grids, fit_weights(grids))
    assert [interval.margin for interval in intervals] == pytest.approx(expected, rel=0.03)


def test_constant_term_has_no_interval():
    grids = create_grids([1, 0], 5, 2)
    for grid in grids:
        grid.terms[1] = 4.6
    informative, constant = estimate_weight_intervals(grids, fit_weights(grids))
    assert (informative.is_above(0), constant.is_above(0)) == (True, None)
