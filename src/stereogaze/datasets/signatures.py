"""Low-resolution signatures of a pair's content, and the search for pairs that share it."""

from collections.abc import Iterator

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance

SIGNATURE_SHAPE = (2, 36, 64)
"""The views, rows and columns of a signature."""

MIN_COPY_CORRELATION = 0.9

_BAND_SIGMAS = (0.7, 4.0)  # remove noise and coding artefacts, and the illumination
_MIN_CONTRAST = 0.5  # the RMS of the band in grey levels, below which a view has no content
_MAX_VIEW_SHIFT = (24, 2)  # columns and rows, between the two views of a pair
_MAX_COPY_SHIFT = (8, 1)  # between copies, which may have another convergence setting
_FREQUENCY_COUNT = 12
_MIN_DESCRIPTOR_SIMILARITY = 0.5
_CANDIDATE_COUNT = 3
_BLOCK_SIZE = 512


def compute_signature(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the luminance of both views as a uint8 array of `SIGNATURE_SHAPE`."""
    size = SIGNATURE_SHAPE[:0:-1]
    views = map(compute_luminance, (left, right))
    return np.array([cv2.resize(view, size, interpolation=cv2.INTER_AREA) for view in views])


def correlate_views(signature: np.ndarray) -> float | None:
    """Return the correlation of the two views at their best shift; None if both are uniform."""
    left, right = map(_filter_band, signature)
    if max(left.std(), right.std()) < _MIN_CONTRAST:
        return None
    return _correlate_bands(left, right, _MAX_VIEW_SHIFT)


def compare_signatures(first: np.ndarray, second: np.ndarray) -> float:
    """Return the highest correlation between a view of `first` and a view of `second`."""
    first_bands, second_bands = (
        [band for band in map(_filter_band, signature) if band.std() >= _MIN_CONTRAST]
        for signature in (first, second)
    )
    return max(
        (_correlate_bands(a, b, _MAX_COPY_SHIFT) for a in first_bands for b in second_bands),
        default=0.0,
    )


def find_copies(
    signatures: np.ndarray,
    references: np.ndarray,
    groups: tuple[np.ndarray, np.ndarray] | None = None,
) -> dict[int, int]:
    """Map the index of each signature that has a copy among `references` to that copy's index.

    `groups` holds an integer for each signature and for each reference; equal groups are not
    compared. A matrix product of descriptors selects the few candidates that are correlated.
    """
    copies = {}
    for index, candidates in _select_candidates(signatures, references, groups):
        for candidate in candidates:
            if compare_signatures(signatures[index], references[candidate]) >= MIN_COPY_CORRELATION:
                copies[index] = candidate
                break
    return copies


def _select_candidates(
    signatures: np.ndarray, references: np.ndarray, groups: tuple[np.ndarray, np.ndarray] | None
) -> Iterator[tuple[int, list[int]]]:
    """Yield each signature's index with the references of the most similar descriptors."""
    if not len(signatures) or not len(references):
        return
    descriptors = np.array(list(map(_compute_descriptor, signatures)))
    reference_descriptors = (
        descriptors
        if references is signatures
        else np.array(list(map(_compute_descriptor, references)))
    )
    for start in range(0, len(descriptors), _BLOCK_SIZE):
        block = slice(start, start + _BLOCK_SIZE)
        similarities = descriptors[block] @ reference_descriptors.T
        if groups:
            similarities[groups[0][block, None] == groups[1]] = -1
        for index, row in enumerate(similarities, start):
            candidates = np.flatnonzero(row >= _MIN_DESCRIPTOR_SIMILARITY)
            yield index, candidates[np.argsort(-row[candidates])[:_CANDIDATE_COUNT]].tolist()


def _compute_descriptor(signature: np.ndarray) -> np.ndarray:
    """Return a unit vector that varies little with a horizontal shift or the order of the views.

    It holds each row's amplitude spectrum, less the row and column means that most images share.
    """
    spectra = np.fft.rfft([_filter_band(view) for view in signature])[..., 1 : _FREQUENCY_COUNT + 1]
    amplitudes = np.sqrt(np.abs(spectra).mean(axis=0))
    amplitudes -= amplitudes.mean(axis=0)
    amplitudes -= 0.5 * amplitudes.mean(axis=1, keepdims=True)
    return amplitudes.ravel() / max(np.linalg.norm(amplitudes), np.float32(1e-6))


def _filter_band(view: np.ndarray) -> np.ndarray:
    values = view.astype(np.float32)
    fine, coarse = (cv2.GaussianBlur(values, (0, 0), sigma) for sigma in _BAND_SIGMAS)
    return fine - coarse


def _correlate_bands(first: np.ndarray, second: np.ndarray, max_shift: tuple[int, int]) -> float:
    """Return the largest normalised correlation of the overlap, over all shifts to `max_shift`."""
    dx, dy = max_shift

    def sum_products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        padded = cv2.copyMakeBorder(a, dy, dy, dx, dx, cv2.BORDER_CONSTANT)
        return cv2.matchTemplate(padded, b, cv2.TM_CCORR)

    ones = np.ones_like(first)
    energies = sum_products(first**2, ones), sum_products(ones, second**2)
    norms = np.sqrt(np.maximum(energies[0], 1) * np.maximum(energies[1], 1))
    return float((sum_products(first, second) / norms).max())
