import cv2
import numpy as np
import pytest
from oracles.photographs import load_motorcycle
from oracles.scenes import generate_texture

from benchmarks.defect_scenes import shift_pair, warp_view
from stereogaze import InputError, detect_view_order
from stereogaze.defects.view_order import estimate_order_evidence


@pytest.mark.parametrize("shift", [-0.08, 0, 0.08])
def test_order_does_not_depend_on_the_sign_of_the_disparity(shift):
    left, right = shift_pair(*load_motorcycle(), shift)
    assert detect_view_order(left, right) == "correct"
    assert detect_view_order(right, left) == "swapped"


def test_occlusions_outweigh_a_reversed_depth_gradient():
    left, right = (view[::-1] for view in load_motorcycle())
    assert detect_view_order(left, right) == "correct"


def test_ground_plane_determines_the_order_without_occlusions():
    left = generate_texture(270, 480)
    shear = np.array([[1, -0.05, 5], [0, 1, 0]])
    right = cv2.warpAffine(left, shear, (480, 270), borderMode=cv2.BORDER_REFLECT)
    assert detect_view_order(left, right) == "correct"
    assert detect_view_order(right, left) == "swapped"


@pytest.mark.parametrize("degrees", [-2, 0, 2])
def test_flat_scene_is_undetermined_at_any_rotation(degrees):
    texture = generate_texture(270, 500)
    assert detect_view_order(texture[:, 8:], warp_view(texture[:, :-8], degrees)) == "undetermined"


def test_unrelated_views_have_no_evidence():
    assert estimate_order_evidence(generate_texture(99, 99), generate_texture(99, 99, 1)) == 0


def test_unequal_sizes_are_rejected():
    with pytest.raises(InputError, match="differ in size"):
        detect_view_order(generate_texture(99, 99), generate_texture(99, 98))
