"""Synthetic stereo pairs with exact ground-truth disparity."""

import cv2
import numpy as np


def generate_texture(height, width, seed=0):
    """Generate an RGB image of multi-scale noise."""
    rng = np.random.default_rng(seed)
    total = np.zeros((height, width, 3), np.float32)
    for cell_size in (2, 4, 10, 30):
        noise = rng.standard_normal(
            (height // cell_size + 2, width // cell_size + 2, 3), np.float32
        )
        total += cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
    return np.clip(128 + 24 * total, 0, 255).astype(np.uint8)


def render_box_pair(height=180, width=320, far=6, near=-10, side=0.4, seed=0):
    """Render a rectangle at disparity `near` in front of a plane at disparity `far`.

    `side` is the rectangle's size as a fraction of the image's. Return the left view, the right
    view, the ground-truth disparity and the mask of non-occluded pixels.
    """
    margin = abs(far)
    background = generate_texture(height, width + 2 * margin, seed)
    left = background[:, margin : margin + width].copy()
    right = background[:, margin - far : margin - far + width].copy()
    box_height, box_width = round(side * height), round(side * width)
    top, start = (height - box_height) // 2, (width - box_width - near) // 2
    left_box = np.s_[top : top + box_height, start : start + box_width]
    right_box = np.s_[top : top + box_height, start + near : start + near + box_width]
    left[left_box] = right[right_box] = generate_texture(box_height, box_width, seed + 1000)
    truth = np.full((height, width), far, np.float32)
    truth[left_box] = near
    right_truth = np.full_like(truth, far)
    right_truth[right_box] = near
    right_x = (np.arange(width) + truth).astype(int)
    matched_truth = np.take_along_axis(right_truth, np.clip(right_x, 0, width - 1), axis=1)
    return left, right, truth, (right_x >= 0) & (right_x < width) & (matched_truth == truth)


def add_vertical_offset(view, offset, slope=0.0):
    """Shift `view` down by `offset` pixels at its centre, plus `slope` pixels per column."""
    height, width = view.shape[:2]
    matrix = np.array([[1, 0, 0], [slope, 1, offset - slope * width / 2]], float)
    return cv2.warpAffine(
        view, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )


def compute_bad_pixel_percent(disparity, truth, visible):
    """Compute the percentage of `visible` pixels with an error above 1 px."""
    return 100 * np.mean(np.abs(disparity - truth)[visible] > 1)
