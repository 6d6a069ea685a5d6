import cv2
import numpy as np
import pytest
from PIL import Image
from small_study import HEADER, add_pair, write_manifest

from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.datasets.loading import load_truth, load_views
from stereogaze.datasets.manifest import read_manifest
from stereogaze.datasets.middlebury import load_motorcycle_scene
from stereogaze.datasets.pairs import Batch
from stereogaze.datasets.synthetic.labels import simulate_mean_rating
from stereogaze.datasets.synthetic.rendering import render_scene


def compute_warp_error(left, right, disparity):
    y, x = np.indices(disparity.shape, np.float32)
    warped = cv2.remap(compute_luminance(right), x + np.nan_to_num(disparity), y, cv2.INTER_LINEAR)
    return cv2.absdiff(warped, compute_luminance(left))


@pytest.mark.parametrize("scene", [0, 7, 31])
def test_rendered_truth_aligns_the_views_and_stays_in_range(scene):
    pairs = list(render_scene(scene))
    for left, right, truth in pairs:
        assert left.shape == right.shape == (270, 480, 3)
        assert -30 <= truth.min() < truth.max() <= 23
        errors = [
            np.minimum(compute_warp_error(left, right, truth + offset), 12).mean()
            for offset in (-1, 0, 1)
        ]
        assert np.argmin(errors) == 1
    assert np.all(np.diff([truth.mean() for *_, truth in pairs]) > 0)
    np.testing.assert_array_equal(next(render_scene(scene))[1], pairs[0][1])


def test_motorcycle_truth_follows_the_sign_convention():
    scene = load_motorcycle_scene()
    assert np.median(compute_warp_error(scene.left, scene.right, scene.truth)[scene.visible]) < 4
    assert (
        scene.compute_bad_pixel_percent(scene.truth + 0.9),
        scene.compute_bad_pixel_percent(scene.truth + 1.1),
    ) == (0, 100)


def test_simulated_ratings_decrease_with_disparity():
    rng, near = np.random.default_rng(0), Display().compute_comfort_zone_px(480)[0]
    means = [
        np.mean(
            [
                simulate_mean_rating(np.full((2, 480), fraction * near), Display(), rng)
                for _ in range(50)
            ]
        )
        for fraction in (0, 0.6, 3)
    ]
    assert means[0] > 4.6
    assert means[1] == pytest.approx(3, abs=0.06)
    assert means[2] < 1.5


@pytest.mark.parametrize(
    ("second_row", "message"),
    [
        (["a", "t", "l", "r", 2], "row 3: the id 'a' is repeated from row 2"),
        (["b", "S", "l", "r", 2], "differ only in case"),
        (["b", "t", "l", "r", 1], "every mos is 1"),
    ],
)
def test_invalid_manifest_is_rejected(tmp_path, second_row, message):
    write_manifest(tmp_path, [["a", "s", "l", "r", 1], second_row])
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path / "manifest.csv")


def test_truth_is_resampled_with_its_pair(tmp_path):
    truth = np.full((72, 128), -6.0)
    truth[:36] = np.inf
    np.save(tmp_path / "t.npy", truth)
    write_manifest(tmp_path, [[*add_pair(tmp_path, "a", "s", 0, -6), "t.npy"]], [*HEADER, "truth"])
    pair = read_manifest(tmp_path / "manifest.csv")[0].pair
    batch = Batch((pair,), 64)
    assert load_views(pair, batch)[1].shape == (36, 64)
    np.testing.assert_array_equal(
        load_truth(pair, batch), np.repeat([np.nan, -3], 18 * 64).reshape(36, 64)
    )
    Image.new("L", (10, 10)).save(pair.left)
    with pytest.raises(InputError, match=r"t\.npy has shape"):
        load_truth(pair, batch)
