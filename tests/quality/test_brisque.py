import numpy as np
import pytest
from oracles.fixation import compute_float64_brisque, compute_opencv_brisque, extract_windows
from skimage import data

import stereogaze as sg
from stereogaze.compute.threads import get_thread_count, set_threads
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.quality.compression import compress_image


def measure_agreement(grey, patch_px=16, window_px=64):
    """Return the fraction of textured windows whose score is within 1 of OpenCV's."""
    scores = sg.local_brisque(grey, patch_px=patch_px, window_px=window_px)
    textured = extract_windows(grey, patch_px, window_px).std(axis=(2, 3)) >= 10
    return np.mean(
        np.abs(scores - compute_opencv_brisque(grey, patch_px, window_px))[textured] <= 1
    )


@pytest.mark.parametrize("name", ["camera", "chelsea"])
def test_agrees_with_opencv_on_photographs(name):
    assert measure_agreement(compute_luminance(getattr(data, name)())[:300]) >= 0.99


@pytest.mark.parametrize(("patch_px", "window_px"), [(8, 32), (15, 96), (32, 32)])
def test_agrees_with_opencv_for_other_patch_and_window_sizes(patch_px, window_px):
    assert measure_agreement(data.camera()[100:203, 200:317], patch_px, window_px) >= 0.99


def test_agrees_with_opencv_on_kodim23(shared):
    assert (
        measure_agreement(compute_luminance(sg.read_image(shared / "data/kodak/kodim23.png")))
        >= 0.99
    )


@pytest.mark.parametrize(("codec", "quality"), [("jpeg", 5), ("jpeg", 30), ("jpeg2000", 5)])
def test_agrees_with_float64_on_compressed_images(codec, quality):
    grey = compress_image(data.camera()[:192, 100:420], codec, quality)
    np.testing.assert_allclose(sg.local_brisque(grey), compute_float64_brisque(grey), atol=0.5)


def test_scores_are_invariant_to_a_luminance_offset():
    grey = np.maximum(compress_image(data.camera(), "jpeg", 10), 1)
    np.testing.assert_allclose(sg.local_brisque(grey - 1), sg.local_brisque(grey), atol=0.1)


@pytest.mark.parametrize("level", [0, 77, 255])
def test_constant_windows_get_the_maximum_score(level):
    assert (sg.local_brisque(np.full((40, 100), level, np.uint8)) == 100).all()


def test_regions_flattened_by_jpeg_score_as_distorted():
    grey = compress_image(data.camera(), "jpeg", 5)
    flattened = extract_windows(grey).std(axis=(2, 3)) < 5
    assert flattened.sum() > 50
    assert sg.local_brisque(grey)[flattened].min() > 40


@pytest.mark.parametrize("shape", [(16, 16), (16, 301), (301, 17), (47, 33)])
def test_agrees_with_float64_on_small_non_contiguous_images(shape):
    grey = np.random.default_rng(0).integers(0, 256, (shape[0], 2 * shape[1]), np.uint8)[:, ::2]
    np.testing.assert_allclose(sg.local_brisque(grey), compute_float64_brisque(grey), atol=0.5)


def test_scores_are_independent_of_thread_count():
    original_thread_count, results = get_thread_count(), []
    try:
        for thread_count in (1, 2):
            set_threads(thread_count)
            results.append(sg.local_brisque(data.camera()))
    finally:
        set_threads(original_thread_count)
    np.testing.assert_array_equal(*results)


def test_invalid_sizes_are_rejected():
    with pytest.raises(sg.InputError, match="smaller than one patch"):
        sg.local_brisque(np.zeros((15, 400), np.uint8))
    with pytest.raises(sg.InputError, match="multiple of 32"):
        sg.local_brisque(data.camera(), window_px=48)
    with pytest.raises(sg.InputError, match="window_px must be an integer"):
        sg.local_brisque(data.camera(), window_px=64.0)
    with pytest.raises(sg.InputError, match="patch_px must be an integer"):
        sg.local_brisque(data.camera(), patch_px=16.5)
