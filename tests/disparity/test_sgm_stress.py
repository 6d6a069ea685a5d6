import numpy as np
import pytest

from benchmarks import stress_scenes
from stereogaze import estimate_disparity
from stereogaze.datasets.middlebury import load_motorcycle_scene
from stereogaze.disparity.registry import SGM_VERSION_1


@pytest.fixture(scope="module")
def motorcycle_scene():
    return load_motorcycle_scene()


def match_scene(scene, algorithm="sgm"):
    return estimate_disparity(scene.left, scene.right, algorithm, scene.search_range)


@pytest.mark.parametrize("name", stress_scenes.STRESS_CASES)
def test_outperforms_sgbm_and_version_1_under_stress(motorcycle_scene, name):
    stressed = stress_scenes.STRESS_CASES[name](motorcycle_scene, np.random.default_rng(0))
    error, version_1_error, sgbm_error = (
        stressed.compute_bad_pixel_percent(match_scene(stressed, algorithm))
        for algorithm in ("sgm", SGM_VERSION_1, "sgbm")
    )
    assert error < min(version_1_error, 0.7 * sgbm_error)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "add_objects", [stress_scenes.add_small_objects, stress_scenes.add_thin_bars]
)
def test_finds_most_pixels_of_foreground_objects(motorcycle_scene, add_objects, seed):
    stressed = add_objects(motorcycle_scene, np.random.default_rng(seed))
    errors = np.abs(match_scene(stressed) - stressed.truth)[
        stressed.truth < np.nanmin(motorcycle_scene.truth)
    ]
    assert np.mean(errors <= 1) > 0.95
