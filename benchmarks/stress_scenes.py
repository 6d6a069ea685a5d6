"""Hard variants of scenes with ground truth: unequal lighting, noise and foreground objects."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from stereogaze.datasets.middlebury import Scene


def _convert_to_uint8(values: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def _generate_smooth_noise(
    shape: tuple[int, ...], period_px: float, rng: np.random.Generator
) -> np.ndarray:
    """Return a three-channel field of about unit variance that varies over `period_px`."""
    grid = rng.standard_normal((*(2 + int(side / period_px) for side in shape[:2]), 3), np.float32)
    return cv2.resize(grid, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def change_exposure(scene: Scene, rng: np.random.Generator) -> Scene:
    """Give the right view another gain, tone curve and white balance, with clipped highlights."""
    gains = rng.choice([0.55, 1.5]) * rng.uniform(0.9, 1.1, 3)
    right = 255 * gains * (scene.right / 255) ** rng.uniform(0.75, 1.3)
    return replace(scene, right=_convert_to_uint8(right))


def change_lighting(scene: Scene, rng: np.random.Generator) -> Scene:
    """Multiply the right view by smooth coloured shading and by soft-edged shadows."""
    shading, shadows = (_generate_smooth_noise(scene.right.shape, size, rng) for size in (150, 70))
    log_gain = (
        0.25 * shading[..., :1] + 0.05 * shading - 0.4 * np.clip(6 * shadows[..., :1] - 4, 0, 1)
    )
    return replace(scene, right=_convert_to_uint8(scene.right * np.exp(log_gain)))


def reduce_texture(scene: Scene, rng: np.random.Generator) -> Scene:
    """Reduce the contrast to a third and add sensor noise, which hides faint texture."""
    left, right = (
        _convert_to_uint8(view / 3 + 90 + rng.normal(0, 0.6, view.shape))
        for view in (scene.left, scene.right)
    )
    return replace(scene, left=left, right=right)


def _add_foreground(
    scene: Scene, mask: np.ndarray, disparity: int, rng: np.random.Generator
) -> Scene:
    """Paint `mask` with a texture at the negative `disparity`, in front of everything else."""
    texture = _convert_to_uint8(
        rng.uniform(60, 190, 3) + 12 * _generate_smooth_noise(mask.shape, 3, rng)[..., :1]
    )
    mask[:, :-disparity] = False
    right_mask = np.roll(mask, disparity, axis=1)
    x_right = np.clip(np.arange(mask.shape[1]) + np.nan_to_num(scene.truth), 0, mask.shape[1] - 1)
    is_occluded = np.take_along_axis(right_mask, np.rint(x_right).astype(int), axis=1)
    return replace(
        scene,
        left=np.where(mask[..., None], texture, scene.left),
        right=np.where(right_mask[..., None], np.roll(texture, disparity, axis=1), scene.right),
        truth=np.where(mask, np.float32(disparity), scene.truth),
        visible=mask | scene.visible & ~is_occluded,
        search_range=(min(scene.search_range[0], disparity - 8), scene.search_range[1]),
    )


def add_small_objects(scene: Scene, rng: np.random.Generator) -> Scene:
    """Add discs of 12 to 30 px in diameter, 60 to 90 px of disparity before the nearest surface."""
    mask = np.zeros(scene.truth.shape, np.uint8)
    for y, x in rng.integers(mask.shape, size=(16, 2)).tolist():
        cv2.circle(mask, (x, y), int(rng.integers(6, 16)), 1, cv2.FILLED)
    disparity = int(np.nanmin(scene.truth) - rng.integers(60, 91))
    return _add_foreground(scene, mask.view(bool), disparity, rng)


def add_thin_bars(scene: Scene, rng: np.random.Generator) -> Scene:
    """Add bars of 3 to 7 px in width, 5 to 30 px of disparity before the nearest surface."""
    mask = np.zeros(scene.truth.shape, np.uint8)
    for ends in rng.integers(mask.shape[::-1], size=(12, 2, 2)).tolist():
        cv2.line(mask, *ends, 1, int(rng.integers(2, 7)))
    disparity = int(np.nanmin(scene.truth) - rng.integers(5, 31))
    return _add_foreground(scene, mask.view(bool), disparity, rng)


def widen_range(scene: Scene, _: np.random.Generator) -> Scene:
    """Search from -300 to 300 px."""
    return replace(scene, search_range=(-300, 300))


STRESS_CASES: dict[str, Callable[[Scene, np.random.Generator], Scene]] = {
    "exposure": change_exposure,
    "lighting": change_lighting,
    "faint texture": reduce_texture,
    "small near objects": add_small_objects,
    "thin bars": add_thin_bars,
    "range of ±300 px": widen_range,
}
