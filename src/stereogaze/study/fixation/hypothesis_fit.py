"""Maximum-likelihood fits of the exponents of Tu's response to people's fixations.

The density of fixations over patches is a centre bias times `C^beta L^gamma H^eta B^tau`, or times
`N^nu B^tau` for the neural response N. Its logarithm is linear in the exponents.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from stereogaze.core.errors import InputError
from stereogaze.core.progress import track_progress
from stereogaze.fixation.density import count_fixations
from stereogaze.io.arrays import ArrayRecord, read_records
from stereogaze.stats.log_linear import CountGrid, estimate_weight_intervals, fit_weights
from stereogaze.stats.splits import assign_folds
from stereogaze.study.fixation.hypothesis_records import CategoryFit, HypothesisResult
from stereogaze.study.fixation.records import TrialSet

_RESPONSE_EXPONENTS = {"paper": ("beta", "gamma", "eta"), "neural": ("nu",)}
_FLOORS = (0.001, 1, 0.1)  # of contrast, luminance and entropy, whose logarithms must be finite
_MIN_BRISQUE_FLOOR = 0.01


class ImageTerms(NamedTuple):
    """The terms of an image's log density, flattened over its patches, and its fixation counts."""

    centre_bias: np.ndarray
    log_maps: dict[str, np.ndarray]
    """By the name of the exponent."""
    counts: np.ndarray
    masked_count: int
    median_brisque: float

    def create_grid(self, exponents: Sequence[str]) -> CountGrid:
        terms = np.vstack([self.centre_bias, *(self.log_maps[name] for name in exponents)])
        return CountGrid(terms, self.counts)


def fit_hypothesis(
    *,
    trials_path: str,
    patch_map_paths: Sequence[str],
    neural_map_paths: Sequence[str],
    categories: Mapping[str, Sequence[str]],
    distorted: Collection[str],
    patch_px: int,
    brisque_floor: float,
    px_per_degree: float,
    blur_deg: float,
    fold_count: int,
    seed: int,
) -> HypothesisResult:
    """Fit each response to each of `categories`, which maps a name to the names of its images."""
    trial_set = TrialSet.read(trials_path)
    points = dict(zip(trial_set.image_names, map(np.vstack, trial_set.scanpaths), strict=True))
    records = {str(record["name"]): record for record in read_records(*patch_map_paths)}
    for record in read_records(*neural_map_paths):
        records[str(record["name"])] |= record
    fits: list[CategoryFit] = []
    for category in track_progress(list(categories), "Fitting exponents"):
        images = [
            compute_image_terms(
                records[name], points[name], patch_px, brisque_floor, px_per_degree, blur_deg
            )
            for name in categories[category]
        ]
        fits += fit_category(category, images, category in distorted, fold_count, seed)
    return HypothesisResult(fits, fold_count, blur_deg)


def compute_image_terms(
    record: ArrayRecord,
    points: np.ndarray,
    patch_px: int,
    brisque_floor: float,
    px_per_degree: float,
    blur_deg: float,
) -> ImageTerms:
    """Combine an image's maps with its fixations, `points` in pixels of the padded image."""
    maps, patch_deg = record["maps"].astype(float), patch_px / px_per_degree
    floors = np.reshape([*_FLOORS, max(brisque_floor, _MIN_BRISQUE_FLOOR)], (-1, 1, 1))
    blurred = gaussian_filter(np.log(np.maximum(maps, floors)), blur_deg / patch_deg, axes=(1, 2))
    log_maps = dict(zip(("beta", "gamma", "eta", "tau"), blurred.reshape(4, -1), strict=True))
    if "log_response" in record:
        log_maps["nu"] = record["log_response"].ravel()
    shape = maps.shape[1:]
    size, positions = (shape[1] * patch_px, shape[0] * patch_px), points - record["origin"]
    is_inside = ((positions >= 0) & (positions < size)).all(axis=1)
    return ImageTerms(
        centre_bias=_compute_centre_bias_terms(shape, patch_deg),
        log_maps=log_maps,
        counts=count_fixations(positions[is_inside], size, shape).ravel().astype(float),
        masked_count=int((~is_inside).sum()),
        median_brisque=float(np.median(maps[3])),
    )


def _compute_centre_bias_terms(shape: tuple[int, ...], patch_deg: float) -> np.ndarray:
    """Return polynomials of the relative position, and a peak at the starting fixation."""
    y, x = (2 * (np.indices(shape).reshape(2, -1).T + 0.5) / shape - 1).T
    distance_deg = np.hypot(x * shape[1], y * shape[0]) * patch_deg / 2
    polynomials = [x, y, x**2, y**2, y**3, x**4, y**4, x**2 * y**2]
    return np.array([*polynomials, np.log1p(distance_deg), np.exp(-(distance_deg**2) / 2)])


def fit_category(
    category: str, images: Sequence[ImageTerms], is_distorted: bool, fold_count: int, seed: int
) -> Iterator[CategoryFit]:
    """Fit each response whose maps `images` have, with and without local BRISQUE."""
    masked_count = sum(image.masked_count for image in images)
    images = [image for image in images if image.counts.any()]
    if len(images) < fold_count:
        raise InputError(
            f"{fold_count} folds need as many images of {category} with fixations outside the "
            f"padding; got {len(images)}"
        )
    folds = assign_folds(len(images), fold_count, seed)
    centre_bias_bits, _ = _cross_validate([image.create_grid(()) for image in images], folds)
    for response, names in _RESPONSE_EXPONENTS.items():
        if names[0] not in images[0].log_maps:
            continue
        response_bits, _ = _cross_validate([image.create_grid(names) for image in images], folds)
        all_names = (*names, "tau")
        grids = [image.create_grid(all_names) for image in images]
        brisque_bits, weights = _cross_validate(grids, folds)
        intervals = estimate_weight_intervals(grids, weights)[-len(all_names) :]
        if math.isnan(intervals[-1].margin):  # BRISQUE is constant, so any gain is rounding error
            brisque_bits = response_bits
        yield CategoryFit(
            category=category,
            is_distorted=is_distorted,
            response=response,
            fixation_count=int(sum(image.counts.sum() for image in images)),
            masked_count=masked_count,
            median_brisque=float(np.median([image.median_brisque for image in images])),
            exponents=dict(zip(all_names, intervals, strict=True)),
            response_gains=(response_bits - centre_bias_bits).tolist(),
            brisque_gains=(brisque_bits - response_bits).tolist(),
        )


def _cross_validate(grids: Sequence[CountGrid], folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each image's held-out log-likelihood in bits per fixation, and the fit to all."""
    weights, bits = fit_weights(grids), np.empty(len(grids))
    for fold in np.unique(folds):
        # The optimum is unique, so starting from the fit to all images leaks nothing.
        fold_weights = fit_weights(
            [grids[i] for i in np.flatnonzero(folds != fold).tolist()], weights
        )
        for index in np.flatnonzero(folds == fold).tolist():
            grid = grids[index]
            bits[index] = (
                grid.compute_log_likelihood(fold_weights) / grid.counts.sum() / math.log(2)
            )
    return bits, weights
