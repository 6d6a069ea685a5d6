from dataclasses import replace

import numpy as np
import pytest
from skimage import data
from skimage.metrics import structural_similarity

from stereogaze.core.errors import InputError
from stereogaze.fixation.models.bayesian.parameters import ResponseParameters, VisibilityParameters
from stereogaze.quality.compression import compress_image, compute_patch_errors, encode_image
from stereogaze.study.fixation.distraction import (
    measure_distraction,
    select_most_distorted_patches,
)
from stereogaze.study.fixation.parameters import (
    DistractionExperiment,
    ModelFunction,
    SimulationParameters,
)
from stereogaze.study.fixation.scanpath_statistics import (
    generate_pink_noise,
    measure_scanpath_statistics,
)

IMAGE = data.chelsea()


def create_simulation(fixation_count):
    return SimulationParameters(
        recipe=ResponseParameters(tau=1, equalise=True),
        vision=VisibilityParameters(),
        fixation_count=fixation_count,
        seed=0,
    )


def create_experiment(fixation_count, scanpath_count):
    return DistractionExperiment(
        codecs=["jpeg"],
        qualities=[5],
        simulation=create_simulation(fixation_count),
        scanpath_count=scanpath_count,
        region_fraction=0.2,
        blur_px=24,
    )


@pytest.mark.parametrize("image", [IMAGE, data.coins()], ids=["rgb", "grey"])
def test_lower_quality_increases_error_and_both_codecs_have_equal_size(image):
    for codec in ("jpeg", "jpeg2000"):
        errors = [
            compute_patch_errors(image, compress_image(image, codec, q))["mse"].mean()
            for q in (100, 30, 5)
        ]
        assert errors[0] < 1 < errors[1] < errors[2]
    assert len(encode_image(image, "jpeg2000", 20)) == pytest.approx(
        len(encode_image(image, "jpeg", 20)), 0.05
    )


@pytest.mark.parametrize(("codec", "quality"), [("png", 5), ("jpeg", 0), ("jpeg2000", 101)])
def test_an_unknown_codec_or_quality_is_rejected(codec, quality):
    with pytest.raises(InputError):
        compress_image(IMAGE, codec, quality)


def test_patch_errors_equal_scikit_image():
    grey = data.coins()[:300, :375]
    distorted = compress_image(grey, "jpeg", 5)
    full = structural_similarity(
        grey, distorted, win_size=15, use_sample_covariance=False, full=True
    )[1]
    errors = compute_patch_errors(grey, distorted, 15)
    np.testing.assert_allclose(errors["ssim"], 1 - full[7::15, 7::15], atol=1e-9)
    assert errors["mse"].mean() == pytest.approx(np.mean((grey - distorted.astype(float)) ** 2))


def test_region_weights_sum_to_the_fraction_with_ties():
    assert select_most_distorted_patches(np.array([5.0, 1, 3, 3, 0]), 0.4).tolist() == [
        1,
        0,
        0.5,
        0.5,
        0,
    ]
    assert select_most_distorted_patches(np.zeros(10), 0.2) == pytest.approx(0.2)


def test_the_controls_move_the_density_less_than_strong_compression():
    experiment = create_experiment(12, 40)
    rows = list(measure_distraction(IMAGE, experiment, 0))
    rows = {row.condition: row for row in rows}
    assert len(rows) == 7 * 3
    for observer in ("map", "elm", "nelm"):
        strong, reseeded = rows[observer, 1, "jpeg", 5], rows[observer, 1, "none", 0]
        assert 0 < reseeded.distance < strong.distance / 2
        assert rows[observer, 1, "jpeg", 100].distance < strong.distance / 2
        assert reseeded.pristine_fractions["ssim"] == strong.pristine_fractions["ssim"]


def test_noise_amplitude_spectrum_is_one_over_f():
    amplitude = np.abs(np.fft.fft2(generate_pink_noise((512, 512), 0)))[0, 4:128]
    slope = np.polyfit(np.log(np.arange(4, 128)), np.log(amplitude), 1)[0]
    assert slope == pytest.approx(-1, abs=0.2)


def test_statistics_on_an_image_with_one_textured_patch():
    image = np.full((160, 320), 100, np.uint8)
    image[32:48, 48:64] = np.arange(256).reshape(16, 16)
    statistics = measure_scanpath_statistics(image, create_simulation(1), 2)
    assert statistics.border_distance_px["map"] == 40
    assert statistics.saccade_length_px["map"] == pytest.approx(np.hypot(160 - 56, 80 - 40))
    assert statistics.response["map"] == pytest.approx(200)
    assert statistics.agreement == 1


def test_added_edges_count_blocking_and_not_blur():
    ramp = np.tile(np.arange(32, dtype=np.uint8), (16, 1))
    blocky = np.where(np.arange(32) < 16, ramp // 8 * 8, 16).astype(np.uint8)
    # Two steps of 8 where the ramp had 1, in 16 columns; the second patch only lost its slope.
    assert compute_patch_errors(ramp, blocky)["edges"].tolist() == [[2 * 7 / 16 / 2, 0]]


def predict_left_edge(image):
    return [[[1, 20], [1, 40]], [[1, 30]]]


def predict_brightness(image):
    return image.mean(axis=-1)


def test_custom_functions_join_the_experiment():
    functions = {
        name: ModelFunction(f"{__name__}:predict_{name}", {})
        for name in ("left_edge", "brightness")
    }
    experiment = replace(create_experiment(3, 2), functions=functions)
    rows = list(measure_distraction(data.coins()[:96, :128], experiment, 0))
    distances = {n: [r.distance for r in rows if r.condition.observer == n] for n in functions}
    assert distances["left_edge"] == [0, 0, 0]
    assert min(distances["brightness"]) > 0
