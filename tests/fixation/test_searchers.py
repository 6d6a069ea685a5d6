import tracemalloc

import numpy as np
import pytest
from oracles import fixation as oracle
from scipy.stats import rankdata
from skimage import data

import stereogaze as sg
from stereogaze.fixation.models.bayesian.parameters import (
    STRATEGIES,
    ResponseParameters,
    VisibilityParameters,
)
from stereogaze.fixation.models.bayesian.response import (
    compute_patch_maps,
    compute_response_map,
)
from stereogaze.fixation.models.bayesian.visibility import GainFilter
from stereogaze.fixation.protocols import ConditionalModel, SaliencyModel, ScanpathModel, Stimulus
from stereogaze.fixation.registry import DEFAULT_OBSERVERS, create_observer
from stereogaze.quality.brisque import WINDOW_PX
from stereogaze.quality.patches import PATCH_PX

GREY = data.camera()[:331, :470]


def test_patch_maps_equal_the_oracle():
    grey = GREY.copy()
    grey[:16, :16], grey[:16, 16:32] = 0, 201
    maps = compute_patch_maps(grey, ResponseParameters())
    np.testing.assert_allclose(maps[:3], oracle.compute_patch_statistics(grey), atol=1e-12)


def test_exponents_equalisation_and_brisque_enter_the_response():
    recipe = ResponseParameters(beta=2, gamma=0.5, eta=3, tau=1.5, equalise=True, brisque_floor=4)
    contrast, luminance, entropy = oracle.compute_patch_statistics(GREY)
    ranks = rankdata(contrast**2 * luminance**0.5 * entropy**3, "max").reshape(contrast.shape)
    expected = ranks * np.maximum(sg.local_brisque(GREY), 4) ** 1.5
    response = compute_response_map(compute_patch_maps(GREY, recipe), recipe)
    np.testing.assert_allclose(response, expected / expected.mean())


@pytest.mark.parametrize("observer", STRATEGIES)
@pytest.mark.parametrize("shape", [(331, 470), (16, 400), (400, 31), (70, 50)])
def test_paths_equal_the_oracle_under_the_same_noise(observer, shape):
    grey = data.camera()[60 : 60 + shape[0], 40 : 40 + shape[1]]
    for seed in range(3):
        expected = oracle.simulate_scanpath(grey, observer, 14, np.random.default_rng(seed))
        np.testing.assert_array_equal(sg.simulate_scanpath(grey, observer, 14, seed), expected)


@pytest.mark.parametrize("observer", STRATEGIES)
@pytest.mark.parametrize("memory", [0, 3])
def test_other_constants_equal_the_oracle(observer, memory):
    vision = VisibilityParameters(patch_px=12, peak=2, sigma_px=31, floor=0.4, memory=memory)
    expected = oracle.simulate_scanpath(
        GREY, observer, 12, np.random.default_rng(0), 12, 2, 31, 0.4, memory
    )
    np.testing.assert_array_equal(sg.simulate_scanpath(GREY, observer, vision=vision), expected)


@pytest.mark.parametrize("seed", range(40))
def test_the_pruned_maximum_is_the_first_maximum_of_the_gain(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 80, 2))
    vision = VisibilityParameters(sigma_px=rng.uniform(2, 90), floor=10 ** rng.uniform(-6, 0.6))
    gain_filter, values = GainFilter(shape, vision), rng.random(shape)
    for belief in (values, values**50, (values > 0.99) * 1.0, np.ones(shape), np.zeros(shape)):
        assert gain_filter.find_maximum(belief) == gain_filter.compute_gain(belief).argmax()


@pytest.mark.parametrize("observer", DEFAULT_OBSERVERS)
def test_scanpaths_are_determined_by_the_seed(observer):
    paths = create_observer(observer, Stimulus(GREY)).simulate_scanpaths(
        paths=8, fixations=15, seed=4
    )
    np.testing.assert_array_equal(paths[0, :12], sg.simulate_scanpath(GREY, observer, seed=4))
    assert len(np.unique(paths, axis=0)) > 1
    assert (
        paths
        != create_observer(observer, Stimulus(GREY)).simulate_scanpaths(
            paths=8, fixations=15, seed=5
        )
    ).any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observer", DEFAULT_OBSERVERS)
@pytest.mark.parametrize("shape", [(16, 16), (17, 5000), (900, 16, 3), (50, 70, 4)])
@pytest.mark.parametrize("level", [0, 255])
def test_flat_images_of_any_shape_give_points_inside(observer, shape, level):
    path = sg.simulate_scanpath(np.full(shape, level, np.uint8), observer)
    assert path.shape == (12, 2)
    assert ((path > 0) & (path < shape[1::-1])).all()


@pytest.mark.parametrize("observer", DEFAULT_OBSERVERS)
def test_scanpath_is_independent_of_pixel_format(observer):
    expected = sg.simulate_scanpath(GREY, observer)
    opaque = np.dstack([GREY, GREY, GREY, np.full_like(GREY, 255)])
    for pixels in (opaque, opaque[..., :3], GREY.astype(np.uint16) * 257, GREY / 255):
        np.testing.assert_array_equal(sg.simulate_scanpath(pixels, observer), expected)


def test_defaults_equal_those_of_the_quality_package():
    assert VisibilityParameters().patch_px == PATCH_PX
    assert ResponseParameters().brisque_window_px == WINDOW_PX


@pytest.mark.parametrize("name", DEFAULT_OBSERVERS)
def test_observers_implement_their_protocols(name):
    observer = create_observer(name, Stimulus(GREY))
    assert isinstance(observer, ScanpathModel)
    has_density = name not in STRATEGIES
    assert isinstance(observer, SaliencyModel) == has_density
    assert isinstance(observer, ConditionalModel) == has_density


def test_sharing_a_stimulus_does_not_change_scanpaths():
    stimulus = Stimulus(GREY)
    for tau, window_px, patch_px in ((0, 64, 16), (1, 64, 16), (1, 32, 16), (1, 32, 8), (0, 32, 8)):
        options = {
            "recipe": ResponseParameters(tau=tau, brisque_window_px=window_px),
            "vision": VisibilityParameters(patch_px=patch_px),
        }
        scanpaths = create_observer("elm", stimulus, **options).simulate_scanpaths(paths=1)
        np.testing.assert_array_equal(scanpaths[0], sg.simulate_scanpath(GREY, "elm", **options))


def test_an_unsupported_option_is_rejected():
    with pytest.raises(sg.InputError, match="fitted does not accept recipe"):
        sg.simulate_scanpath(GREY, "fitted", recipe=ResponseParameters())


def test_24_megapixels_need_little_memory():
    image = np.tile(data.camera(), (8, 12))[:4000, :6000].copy()
    tracemalloc.start()
    try:
        path = sg.simulate_scanpath(image, "elm", recipe=ResponseParameters(tau=1, equalise=True))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(np.unique(path, axis=0)) > 6
    assert peak < 200e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((GREY, "ideal"), "one of map, elm, nelm, fitted"),
        ((GREY[:15], "map"), "smaller than one patch"),
        ((GREY[:, :15], "fitted"), "smaller than one patch"),
        ((GREY, "map", 0), "fixations must be"),
        ((GREY, "map", 10**9), "must be at most"),
        ((GREY, "map", 12, -1), "seed must be"),
    ],
)
def test_invalid_arguments_are_named(arguments, message):
    with pytest.raises(sg.InputError, match=message):
        sg.simulate_scanpath(*arguments)
