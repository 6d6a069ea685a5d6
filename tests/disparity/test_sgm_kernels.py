import cv2
import numpy as np
import pytest
from oracles import sgm as oracle
from oracles.scenes import generate_texture, render_box_pair

from stereogaze.disparity.alignment import VerticalDisparityPlane
from stereogaze.disparity.matchers.sgm import filters, level, tiles
from stereogaze.disparity.matchers.sgm.aggregation import transpose_tiles
from stereogaze.disparity.matchers.sgm.matcher import _create_settings
from stereogaze.disparity.matchers.sgm.planes import PAD, ViewCorrection, convert_to_planes


def pad_columns(array, **options):
    return np.pad(array, ((0, 0), (PAD, PAD)), **(options or {"mode": "edge"}))


def list_candidates(tile_list):
    counts = np.diff(tile_list.first_slots) - tiles.PENALTY_SLOTS
    return [row[:count].tolist() for row, count in zip(tile_list.candidates, counts, strict=True)]


@pytest.mark.parametrize("width", [1, 31, 32, 43, 75, 130])
def test_planes_hold_the_view_and_its_edges(width):
    view = generate_texture(5, width)
    planes = convert_to_planes(view, ViewCorrection())
    for channel in range(3):
        assert np.array_equal(planes.colour[channel], pad_columns(view[..., channel]))
    assert np.array_equal(planes.grey, pad_columns(view @ [5, 9, 2]))


@pytest.mark.parametrize("plane", [(0.0, 0, 0), (2.3, 0, 0), (-3.6, 0.004, 0.02), (40, -0.002, 0)])
def test_corrected_planes_agree_with_opencv(plane):
    view = cv2.GaussianBlur(generate_texture(30, 150), (0, 0), 1.5)
    gains, offsets = (0.6, 1, 2.5), (20, -7.5, -30)
    colour = convert_to_planes(view, ViewCorrection(plane, gains, offsets)).colour
    warped = VerticalDisparityPlane(*plane).rectify_view(view.astype(np.float32))
    expected = np.clip(warped * gains + offsets, 0, 255)
    assert np.abs(np.moveaxis(colour[..., PAD:-PAD], 0, 2) - expected).max() < 2.5


def test_tiles_are_transposed_in_place():
    volume = np.random.default_rng(0).integers(256, size=8 * 1024, dtype=np.uint8)
    expected = [tile.reshape(32, -1, 32).T.flatten() for tile in np.split(volume, [3 * 1024])]
    transpose_tiles(volume, np.array([10, 13, 18]), volume)
    assert np.array_equal(volume, np.concatenate(expected))


@pytest.mark.parametrize(("low", "first_candidate"), [(-40, 19), (-39, 18)])
def test_candidates_surround_each_coarse_disparity_near_a_tile(low, first_candidate):
    maps = np.full((2, 16, 48 + 2 * PAD), -1, np.int16)
    maps[1, :, PAD:-PAD] = 10 * 16
    maps[0, 5, PAD + 17] = 30 * 16  # in the second tile, and in the margin of the first
    proposed = list_candidates(tiles.propose_candidates((32, 96), (low, 40), maps))
    background = list(range(first_candidate, first_candidate + 3))
    both = background + [candidate + 40 for candidate in background]
    assert proposed == [both, both, background]


def test_candidate_count_is_bounded():
    maps = np.random.default_rng(0).integers(8000, size=(2, 17, 17 + 2 * PAD), dtype=np.int16)
    for candidates in list_candidates(tiles.propose_candidates((33, 33), (0, 1000), maps)):
        assert 0 < len(candidates) <= tiles.MAX_PROPOSED_COUNT
        assert candidates == sorted(set(candidates))


@pytest.mark.parametrize("candidate_fraction", [1, 0.6])
@pytest.mark.parametrize("settings", _create_settings(26, 160), ids=["finest", "coarse"])
def test_matches_equal_the_oracle(settings, candidate_fraction):
    height, width, low, high = 45, 83, -50, 37
    views = [
        convert_to_planes(view // 4 + 60, ViewCorrection())
        for view in render_box_pair(height, width, far=2, near=-7, side=0.5)[:2]
    ]
    rng, disparities = np.random.default_rng(0), np.arange(low, high + 1)
    is_candidate = rng.random((6, len(disparities))) < candidate_fraction
    is_candidate[:, 2 - low] = True
    tile_list = tiles.Tiles(
        np.cumulative_sum(is_candidate.sum(axis=1) + tiles.PENALTY_SLOTS, include_initial=True),
        np.argsort(~is_candidate, stable=True).astype(np.int16),
    )
    prior = rng.integers(40, 60, (23, 42), np.int16)
    out = np.empty((height, width + 2 * PAD), np.int16)
    level.find_matches(
        level.Level(*views, low, high, tile_list, pad_columns(8 * prior), settings), out
    )
    expected = oracle.find_matches(
        *(
            [plane[..., PAD:-PAD].astype(int) for plane in (view.colour, view.grey)]
            for view in views
        ),
        disparities,
        is_candidate.reshape(2, 3, -1),
        prior.repeat(2, 0).repeat(2, 1)[:height, :width] + low,
        settings,
    )
    assert (expected >= 0).mean() > 0.5
    assert np.array_equal(out, pad_columns(expected, constant_values=-1))


def test_speckle_removal_equals_a_direct_count():
    fixed_disparity = pad_columns(
        np.random.default_rng(0).integers(-1, 200, (12, 70), np.int16), constant_values=-1
    )
    out = np.full_like(fixed_disparity, -1)
    filters.remove_speckles(fixed_disparity, out, 0, 12)
    for y, x in np.ndindex(12, 70):
        neighbours = fixed_disparity[
            np.clip(range(y - 4, y + 5, 2), 0, 11), PAD + x - 4 : PAD + x + 5 : 2
        ]
        centre = fixed_disparity[y, PAD + x]
        supported = ((np.abs(neighbours - centre) <= 32) & (neighbours >= 0)).sum() >= 6
        assert out[y, PAD + x] == (centre if supported else -1)


@pytest.mark.parametrize("settings", _create_settings(26, 160), ids=["finest", "coarse"])
def test_guided_median_equals_the_oracle(settings):
    view, offsets = generate_texture(16, 70) // 6, settings.sample_offsets
    # The values are too far apart to be averaged.
    fixed_disparity = 64 * np.random.default_rng(0).integers(0, 9, (16, 70), np.int16)
    out = np.empty((16, 70 + 2 * PAD), np.int16)
    filters.apply_guided_median(
        convert_to_planes(view, ViewCorrection()).colour,
        pad_columns(fixed_disparity),
        offsets,
        settings.contrast_shift,
        np.empty(len(offsets), np.int64),
        np.empty((len(offsets), 32), np.int16),
        out,
        0,
        16,
    )
    medians = oracle.compute_weighted_median(
        view, fixed_disparity, offsets, settings.contrast_shift
    )
    assert np.array_equal(out[:, PAD:-PAD], medians)
