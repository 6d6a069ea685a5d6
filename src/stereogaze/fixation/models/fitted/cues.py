"""The fitted observer's input maps: colour, texture, rarity, enclosure, text and faces.

Every image is first resampled to a fixed area, so the cost and the scale of the cues are
independent of its resolution. No cue encodes horizontal direction. The names and the order of the
cues are stored in parameter files and must not change.
"""

import functools
import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.image_arrays import convert_to_uint8
from stereogaze.fixation.density import compute_cell_grid
from stereogaze.fixation.models.fitted.faces import detect_faces
from stereogaze.quality.patches import compute_patch_grid

_CELL_PX = 8
_EPSILON = 1e-4  # added to energies before a logarithm or a division
_OPPONENT_TABLE = np.divide(np.arange(-128, 128)[:, None, None], [128, 48, 48], dtype=np.float32)

type Cues = Iterator[tuple[str, np.ndarray]]


def compute_cues(image: ArrayLike) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the cue names and their zero-mean maps, as float32 of shape (cues, rows, columns)."""
    rgb = _resize_to_grid(convert_to_uint8(image))
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    pyramid = [cv2.LUT(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb), _OPPONENT_TABLE)]
    for _ in range(3):
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    fine, coarse = _downscale_map(pyramid[0], 4), _downscale_map(pyramid[0], _CELL_PX)
    whitened = _whiten_channels(fine, fine, 1e-3)
    maps_by_name = dict(
        (
            *_compute_colour_cues(rgb, coarse),
            *_compute_contrast_cues(grey),
            *_compute_structure_cues(pyramid, coarse),
            *_compute_rarity_cues(fine, whitened, coarse),
            *_compute_enclosure_cues(whitened),
            ("faces", _compute_face_cue(grey)),
        )
    )
    maps = np.array(list(maps_by_name.values()), np.float32)
    return tuple(maps_by_name), maps - maps.mean(axis=(1, 2), keepdims=True)


def _resize_to_grid(image: np.ndarray) -> np.ndarray:
    """Resample `image` to RGB with `_CELL_PX` pixels per cell of its grid."""
    compute_patch_grid(image.shape)  # rejects an image smaller than one patch
    height, width = (_CELL_PX * cell_count for cell_count in compute_cell_grid(image.shape))
    interpolation = cv2.INTER_AREA if width <= image.shape[1] else cv2.INTER_CUBIC
    resized = cv2.resize(image, (width, height), interpolation=interpolation)
    return cv2.cvtColor(resized, cv2.COLOR_GRAY2RGB) if resized.ndim == 2 else resized


def _downscale_map(values: np.ndarray, factor: float) -> np.ndarray:
    return cv2.resize(values, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def _blur_gaussian(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)


def _whiten_channels(values: np.ndarray, sample: np.ndarray, ridge: float) -> np.ndarray:
    """Apply the ZCA whitening transform of `sample` to `values`, regularised by `ridge`."""
    sample = sample.reshape(-1, sample.shape[-1])
    eigenvalues, eigenvectors = np.linalg.eigh(np.cov(sample.T))
    transform = (eigenvectors / np.sqrt(eigenvalues + ridge)) @ eigenvectors.T
    centred = values.reshape(-1, values.shape[-1]) - sample.mean(axis=0)
    return (centred @ transform.astype(np.float32)).reshape(values.shape)


def _compute_outlier_score(values: np.ndarray, sample: np.ndarray, ridge: float) -> np.ndarray:
    """Compute log(1 + squared Mahalanobis distance from `sample` / channel count) per pixel."""
    return _compute_log_energy(_whiten_channels(values, sample, ridge))


def _compute_log_energy(whitened: np.ndarray) -> np.ndarray:
    return np.log1p(np.einsum("yxc,yxc->yx", whitened, whitened) / whitened.shape[-1])


def _compute_colour_cues(rgb: np.ndarray, coarse: np.ndarray) -> Cues:
    """Yield opponent colours, skin likelihood and centre-surround contrasts."""
    yield from zip(("luminance", "red_green", "blue_yellow"), cv2.split(coarse), strict=True)
    yield "chroma", np.hypot(coarse[..., 1], coarse[..., 2])
    red, green, blue = cv2.split(np.log(_downscale_map(rgb, 2).astype(np.float32) + 8))
    yield "red", _downscale_map(np.maximum(red - green, 0), 4)
    skin_distance = ((red - green - 0.33) / 0.14) ** 2 + ((green - blue - 0.17) / 0.12) ** 2
    skin = _downscale_map(np.exp(-np.minimum(skin_distance, 40) / 2), 4)
    yield "skin", skin
    yield "skin_spot", _blur_gaussian(skin, 1) - _blur_gaussian(skin, 5)
    yield "skin_share", skin / (skin.mean() + 0.03)
    for centre, surround in ((0.7, 3), (1.5, 6), (3, 12)):
        luminance, *chrominance = cv2.split(
            _blur_gaussian(coarse, centre) - _blur_gaussian(coarse, surround)
        )
        yield f"lighter_{surround}", luminance
        yield f"light_contrast_{surround}", np.sqrt(np.abs(luminance))
        yield f"colour_contrast_{surround}", np.sqrt(np.hypot(*chrominance))


def _compute_contrast_cues(grey: np.ndarray) -> Cues:
    """Yield the RMS contrast and the mean absolute Laplacian of each cell."""
    intensity = grey.astype(np.float32)
    mean = _downscale_map(intensity, _CELL_PX)
    deviation = np.sqrt(
        np.maximum(_downscale_map(intensity * intensity, _CELL_PX) - mean * mean, 0)
    )
    yield "rms_contrast", np.log(deviation / (mean + 4) + 0.02)
    yield "sharpness", np.log1p(_downscale_map(np.abs(cv2.Laplacian(intensity, -1)), _CELL_PX))


def _compute_structure_cues(pyramid: list[np.ndarray], coarse: np.ndarray) -> Cues:
    """Yield structure-tensor, blob and text cues per pyramid level, and texture rarity."""
    oriented_energies = []
    for level, layer in enumerate(pyramid):
        cell_px = _CELL_PX >> level
        luminance, *chrominance = cv2.split(layer)
        dx, dy = _compute_gradients(luminance)
        xx, yy, xy = (
            _blur_gaussian(_downscale_map(product, cell_px), 0.5 + level**2 / 10)
            for product in (dx * dx, dy * dy, dx * dy)
        )
        energy = xx + yy
        yield f"edges_{level}", np.log(energy + _EPSILON)
        yield (
            f"corners_{level}",
            np.log(np.maximum(energy - np.hypot(xx - yy, 2 * xy), 0) + _EPSILON),
        )
        yield f"upright_{level}", (xx - yy) / (energy + _EPSILON)
        yield f"oblique_{level}", np.abs(2 * xy) / (energy + _EPSILON)
        oriented_energies += [xx, yy, energy / 2 + xy, energy / 2 - xy]
        if level in (1, 2):
            squares = [
                gradient**2 for channel in chrominance for gradient in _compute_gradients(channel)
            ]
            colour_energy = _downscale_map(functools.reduce(np.add, squares), cell_px)
            yield f"colour_edges_{level}", np.log(_blur_gaussian(colour_energy, 0.6) + _EPSILON)
        if level < 3:
            for name, blobs in _detect_blobs(luminance):
                yield f"{name}_{level}", np.log(_downscale_map(blobs, cell_px) + _EPSILON)
        if level < 2:
            yield f"text_{level}", np.log(_downscale_map(_detect_text(dx, dy), cell_px) + 0.02)
    texture = np.log(np.maximum(np.dstack(oriented_energies), 0) + _EPSILON)
    yield "rare_texture", _compute_outlier_score(texture, texture, 0.05)
    appearance = _blur_gaussian(np.dstack([texture / 4, coarse * 2]), 1.2)
    yield "rare_look", _compute_outlier_score(appearance, appearance, 0.003)


def _compute_gradients(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.Sobel(values, -1, 1, 0, scale=1 / 8), cv2.Sobel(values, -1, 0, 1, scale=1 / 8)


def _detect_blobs(luminance: np.ndarray) -> Cues:
    """Yield dark and light blob responses from the determinant of the Hessian."""
    smoothed = _blur_gaussian(luminance, 1.2)
    xx, yy, xy = (cv2.Sobel(smoothed, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
    determinant = cv2.max(xx * yy - xy * xy, 0)
    yield "dark_spots", cv2.copyTo(determinant, (xx > 0).view(np.uint8))
    yield "light_spots", cv2.copyTo(determinant, (xx < 0).view(np.uint8))


def _detect_text(dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Detect text as horizontal runs of nearby gradients of both signs along both axes."""
    dilated = [
        cv2.dilate(sign * gradient, np.ones(kernel_shape, np.uint8))
        for gradient, kernel_shape in ((dx, (1, 7)), (dy, (11, 3)))
        for sign in (1, -1)
    ]
    return cv2.erode(cv2.max(functools.reduce(cv2.min, dilated), 0), np.ones((3, 13), np.uint8))


def _compute_rarity_cues(fine: np.ndarray, whitened: np.ndarray, coarse: np.ndarray) -> Cues:
    """Yield colour outlier scores, image signatures and colour histogram statistics."""
    yield "odd_colour", _downscale_map(_compute_log_energy(whitened), 2)
    borders = (coarse[:4], coarse[-4:], coarse[:, :4], coarse[:, -4:])
    border_distances = [_compute_outlier_score(coarse, border, 3e-3) for border in borders]
    yield "unlike_any_border", np.min(border_distances, axis=0)
    yield "unlike_borders", np.mean(border_distances, axis=0)
    for name, layer, cell_px in (("coarse", coarse, 1), ("fine", fine, 2)):
        # The image signature of Hou, Harel and Koch (2012). Rounding zeroes numerical noise.
        spectra = [cv2.dct(channel.astype(float)) for channel in cv2.split(layer)]
        signature = np.sum([cv2.idct(np.sign(dct.round(4))) ** 2 for dct in spectra], axis=0)
        yield (
            f"signature_{name}",
            np.log(_blur_gaussian(_downscale_map(signature, cell_px), 1) + 0.1),
        )

    channels = [(channel - channel.mean()) / (channel.std() + 0.02) for channel in cv2.split(fine)]
    bin_indices = np.ravel_multi_index(
        [(2 * channel + 8).astype(int) for channel in channels], (16, 16, 16), mode="clip"
    )
    counts = np.bincount(bin_indices.ravel())[bin_indices]
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in bin_indices.shape), indexing="ij")
    mean_x, mean_y, mean_squared_radius = (
        np.bincount(bin_indices.ravel(), values.ravel())[bin_indices] / counts
        for values in (x, y, x * x + y * y)
    )
    yield "rare_colour", _downscale_map(-np.log(counts), 2)
    yield (
        "scattered_colour",
        _downscale_map(np.sqrt(np.maximum(mean_squared_radius - mean_x**2 - mean_y**2, 0)), 2),
    )
    yield "outlying_colour", _downscale_map(mean_squared_radius, 2)


def _compute_enclosure_cues(whitened: np.ndarray) -> Cues:
    """Yield Boolean map saliency: components off the border (Zhang and Sclaroff 2013)."""
    attention_maps = np.zeros((3, *whitened.shape[:2]), np.float32)
    enclosure_counts = np.zeros(whitened.shape[:2], np.float32)
    for attention, channel in zip(attention_maps, cv2.split(whitened), strict=True):
        smoothed = cv2.medianBlur(channel, 3)
        for threshold in np.linspace(smoothed.min(), smoothed.max(), 14)[1:-1]:
            for mask in (smoothed > threshold, smoothed <= threshold):
                padded = cv2.copyMakeBorder(
                    mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1
                )
                cv2.floodFill(padded, None, (0, 0), 0)
                enclosed = padded[1:-1, 1:-1]
                attention += enclosed * np.float32(1 / math.sqrt(cv2.countNonZero(enclosed) + 20))
                enclosure_counts += enclosed
    yield "enclosed_light", np.log(_downscale_map(attention_maps[0], 2) + 0.02)
    yield "enclosed_colour", np.log(_downscale_map(attention_maps[1] + attention_maps[2], 2) + 0.02)
    yield "enclosed_often", np.log1p(_downscale_map(enclosure_counts, 2))


def _compute_face_cue(grey: np.ndarray) -> np.ndarray:
    """Sum a Gaussian per ungrouped Haar cascade detection, so repeated detections add weight."""
    boxes = np.reshape(detect_faces(_downscale_map(grey, 4 / 3)), (-1, 4)) * (4 / 3 / _CELL_PX)
    left, top, width, height = boxes.T[..., None]
    variance = (width / 4) ** 2 + 0.5
    row_weights, column_weights = (
        np.exp(-((np.arange(side_px // _CELL_PX) + 0.5 - centre) ** 2) / (2 * variance))
        for side_px, centre in zip(grey.shape, (top + height / 2, left + width / 2), strict=True)
    )
    return np.log1p(row_weights.T @ column_weights)
