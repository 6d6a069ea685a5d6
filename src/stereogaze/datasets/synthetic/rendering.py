"""Rendering of the built-in data set: slanted, textured layers with exact disparity."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from skimage import data

from stereogaze.core.display import scale_paper_range
from stereogaze.core.image_arrays import convert_to_rgb
from stereogaze.datasets.synthetic.layout import HEIGHT, SETTING_COUNT, WIDTH

_PHOTOGRAPH_NAMES = (
    *("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel"),
    *("hubble_deep_field", "immunohistochemistry", "rocket"),
)
_MARGIN_PX = 64  # horizontal texture padding, which only the right view samples
_TEXTURE_SIZE = (WIDTH + 2 * _MARGIN_PX, HEIGHT)
_GRID_X, _GRID_Y = np.meshgrid(
    np.arange(WIDTH, dtype=np.float32), np.arange(HEIGHT, dtype=np.float32)
)


class _Layer(NamedTuple):
    """A plane `d = offset + dx * x + dy * y`, with a texture and mask of `_TEXTURE_SIZE`."""

    texture: np.ndarray
    mask: np.ndarray
    offset: float
    dx: float
    dy: float


def render_scene(
    scene_index: int, seed: int = 0
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield the RGB left and right views and ground-truth disparity at each convergence setting.

    The settings span all shifts that keep the scene within the search range of Chen et al.
    """
    rng = np.random.default_rng([seed, scene_index])
    layers = _create_layers(rng)
    left, truth = _render_view(layers, None)
    low, high = scale_paper_range(WIDTH)
    min_shift, max_shift = low + 1 - truth.min(), high - 1 - truth.max()
    noise_sigma = rng.uniform(1, 3)
    for setting_index in range(SETTING_COUNT):
        jittered_index = setting_index + rng.uniform()
        shift = float(min_shift + (max_shift - min_shift) * jittered_index / SETTING_COUNT)
        right = _render_view(layers, shift)[0]
        gain = rng.uniform(0.97, 1.03)
        yield (
            _simulate_camera(left, 1, noise_sigma, rng),
            _simulate_camera(right, gain, noise_sigma, rng),
            truth + shift,
        )


@functools.cache
def _load_photograph(name: str) -> np.ndarray:
    return convert_to_rgb(getattr(data, name)())


def _create_texture(rng: np.random.Generator, *, is_uniform: bool) -> np.ndarray:
    tint = rng.uniform(0.65, 1.1, 3)
    if is_uniform:
        colour = np.clip(tint * rng.uniform(70, 220), 0, 255)
        return np.full((*_TEXTURE_SIZE[::-1], 3), colour, np.uint8)
    photograph = _load_photograph(_PHOTOGRAPH_NAMES[rng.integers(len(_PHOTOGRAPH_NAMES))])
    centre = rng.uniform(0.3, 0.7, 2) * photograph.shape[1::-1]
    transform = cv2.getRotationMatrix2D(centre, rng.uniform(-15, 15), rng.uniform(0.7, 1.3))
    transform[:, 2] += np.divide(_TEXTURE_SIZE, 2) - centre
    texture = cv2.warpAffine(
        photograph, transform, _TEXTURE_SIZE, borderMode=cv2.BORDER_REFLECT_101
    )
    return cv2.transform(texture, np.diag(tint))


def _create_layers(rng: np.random.Generator) -> list[_Layer]:
    """Create a background, an optional floor, and 2 to 5 objects; the first may be untextured."""
    disparity_span = rng.uniform(5, 20)

    def create_plane(
        mask: np.ndarray, anchor: tuple[float, float, float], max_slope: float, *, is_uniform: bool
    ) -> _Layer:
        x, y, disparity = anchor
        dx, dy = rng.uniform(-max_slope, max_slope, 2)
        return _Layer(
            _create_texture(rng, is_uniform=is_uniform), mask, disparity - dx * x - dy * y, dx, dy
        )

    full_mask = np.full(_TEXTURE_SIZE[::-1], 255, np.uint8)
    layers = [create_plane(full_mask, (WIDTH / 2, HEIGHT / 2, 0), 0.006, is_uniform=False)]
    if rng.uniform() < 0.6:
        horizon = rng.uniform(0.5, 0.75) * HEIGHT
        slope = -0.8 * disparity_span / (HEIGHT - horizon)
        layers.append(
            _Layer(_create_texture(rng, is_uniform=False), full_mask, -slope * horizon, 0, slope)
        )
    for index in range(rng.integers(2, 6)):
        x, y = rng.uniform(0.1, 0.9) * WIDTH, rng.uniform(0.2, 0.85) * HEIGHT
        box = (x + _MARGIN_PX, y), tuple(rng.uniform(50, 170, 2)), rng.uniform(0, 180)
        mask = np.zeros_like(full_mask)
        if rng.uniform() < 0.5:
            cv2.ellipse(mask, box, 255, -1)
        else:
            cv2.fillConvexPoly(mask, np.rint(cv2.boxPoints(box)).astype(np.int32), 255)
        is_uniform = index == 0 and rng.uniform() < 0.7
        anchor = x, y, -disparity_span * rng.uniform(0.25, 1)
        layers.append(create_plane(mask, anchor, 0.02, is_uniform=is_uniform))
    return layers


def _render_view(layers: list[_Layer], shift: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Render `layers` with a z-buffer, and return the image and its disparity.

    The result is the left view if `shift` is None, and otherwise the right view with `shift`
    added to every layer's disparity.
    """
    image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    z_buffer = np.full((HEIGHT, WIDTH), np.inf, np.float32)
    for layer in layers:
        offset, dx, dy = map(float, layer[2:])
        _, top, _, row_count = cv2.boundingRect(layer.mask)
        rows = slice(top, top + row_count)  # the layer covers no other row
        y = _GRID_Y[rows]
        x = _GRID_X[rows] if shift is None else (_GRID_X[rows] - shift - offset - dy * y) / (1 + dx)
        disparity = offset + dx * x + dy * y
        texture, mask = (
            cv2.remap(source, x + _MARGIN_PX, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for source in (layer.texture, layer.mask)
        )
        is_visible = (mask > 127) & (disparity < z_buffer[rows])
        cv2.copyTo(texture, is_visible.view(np.uint8), image[rows])
        np.copyto(z_buffer[rows], disparity, where=is_visible)
    return image, z_buffer


def _simulate_camera(
    image: np.ndarray, gain: float, noise_sigma: float, rng: np.random.Generator
) -> np.ndarray:
    """Apply lens blur, `gain` and Gaussian noise of standard deviation `noise_sigma` to `image`."""
    signal = cv2.GaussianBlur(image.astype(np.float32), (3, 3), 0.5) * gain
    signal += noise_sigma * rng.standard_normal(image.shape, np.float32)
    return np.clip(np.rint(signal), 0, 255).astype(np.uint8)
