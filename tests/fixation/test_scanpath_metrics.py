import json
import math
from pathlib import Path

import numpy as np
import pytest

import stereogaze as sg
from stereogaze.fixation.metrics.names import SCANPATH_METRICS
from stereogaze.fixation.metrics.records import Trial
from stereogaze.fixation.metrics.scanpaths import compare_scanpath_pairs
from stereogaze.fixation.metrics.sequences import score_scanpaths

SHAPE, SIZE = (512, 768), (768, 512)
CASES = json.loads((Path(__file__).parent / "data/scanpath_metrics.json").read_text())
SCANPATH = [[10, 10], [300, 40], [500, 400], [90, 300]]


def generate_scanpaths(lengths, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.uniform((0, 0, 60), (*SIZE, 600), (length, 3)) for length in lengths]


@pytest.mark.parametrize("case", CASES)
def test_metrics_equal_published_implementations(case):
    metrics = sg.compare_scanpaths(case["first"], case["second"], SHAPE)
    assert metrics == pytest.approx(dict(zip(SCANPATH_METRICS, case["metrics"], strict=True)))
    timed = sg.compare_scanpaths(case["first"], case["second"], SHAPE, time_bin_ms=50)
    assert timed["scanmatch"] == pytest.approx(case["timed_scanmatch"])


@pytest.mark.parametrize("seed", range(5))
def test_metrics_are_symmetric_scale_free_and_perfect_for_equal_scanpaths(seed):
    first, second = generate_scanpaths((3 + 2 * seed, 8), seed)
    metrics = sg.compare_scanpaths(first, second, (*SHAPE, 3))
    assert sg.compare_scanpaths(second, first, SHAPE) == pytest.approx(metrics)
    doubled = sg.compare_scanpaths(2 * first, 2 * second, (1024, 1536))
    assert doubled == pytest.approx(metrics | {"dtw": 2 * metrics["dtw"]})
    assert list(sg.compare_scanpaths(first, first, SHAPE).values()) == [1] * 6 + [0, 0]


def test_undefined_dimensions_are_nan():
    def list_undefined(first, second):
        return [k for k, v in sg.compare_scanpaths(first, second, SHAPE).items() if math.isnan(v)]

    assert list_undefined(SCANPATH, *generate_scanpaths([5])) == ["multimatch_duration"]
    assert list_undefined(SCANPATH[:1], SCANPATH) == list(SCANPATH_METRICS[:5])
    assert list_undefined(*[[[5, 5, 100]] * 4] * 2) == []


def test_options_select_the_grids():
    metrics = sg.compare_scanpaths(
        SCANPATH, SCANPATH[::-1][:3], SHAPE, scanmatch_grid=(1, 1), edit_grid=(1, 1)
    )
    assert (metrics["scanmatch"], metrics["edit_distance"]) == (0.75, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"first": np.empty((0, 2))}, "at least one row"),
        ({"first": [1, 2]}, "must have shape"),
        ({"first": [[1, 2], [3]]}, "real numbers"),
        ({"first": [[np.nan, 5]]}, "outside the image"),
        ({"first": [[100, 700]]}, r"\(100, 700\), outside the image"),
        ({"second": [[0.2, 0.9]]}, "between 0 and 1"),
        ({"second": [[20, 9, -1]]}, "invalid duration -1"),
        ({"image_shape": 512}, "height, width"),
        ({"image_shape": (0, 5)}, "at least 1"),
        ({"time_bin_ms": 50}, "needs the duration"),
        ({"time_bin_ms": 0}, "must be positive"),
        ({"edit_grid": (0, 2)}, "edit_grid must be"),
        ({"first": np.full((10_001, 2), 5)}, "at most 10,000"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    with pytest.raises(sg.InputError, match=message):
        sg.compare_scanpaths(
            **{"first": SCANPATH, "second": SCANPATH, "image_shape": SHAPE} | arguments
        )


def test_a_trial_averages_over_pairs_of_different_subjects():
    scanpaths = [rows[:, :2] for rows in generate_scanpaths((4, 6, 9))]
    trial = Trial(SIZE, scanpaths, 0, observers=["a", "a", "b"])
    expected = compare_scanpath_pairs(scanpaths, np.array([[0, 2], [1, 2]]), SIZE).mean(axis=0)
    scores = score_scanpaths(scanpaths, trial)
    actual = [scores.get(name, np.nan) for name in SCANPATH_METRICS]
    np.testing.assert_allclose(actual, expected)


def test_fixations_beyond_the_recorded_lengths_do_not_count():
    trial, predicted = Trial(SIZE, generate_scanpaths((4, 6)), 0), generate_scanpaths([20] * 3, 1)
    assert score_scanpaths(predicted, trial) == score_scanpaths([p[:6] for p in predicted], trial)


def test_a_single_subject_is_compared_with_every_prediction():
    (recorded,) = generate_scanpaths([5])
    assert score_scanpaths([recorded], Trial(SIZE, [recorded[:, :2]], 0))["scanmatch"] == 1
