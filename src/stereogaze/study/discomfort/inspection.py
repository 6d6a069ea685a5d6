"""The job that measures each pair of a batch before it is matched."""

import dataclasses

import cv2
import numpy as np

from stereogaze.core.image_arrays import compute_luminance
from stereogaze.core.progress import track_progress
from stereogaze.datasets.loading import add_pair_context
from stereogaze.datasets.pairs import Batch
from stereogaze.datasets.signatures import compute_signature, correlate_views
from stereogaze.defects.view_order import estimate_order_evidence
from stereogaze.disparity.rectification import align_view, measure_vertical_offset
from stereogaze.disparity.survey import compute_sample_quantiles, sample_disparity
from stereogaze.io.arrays import ArrayRecord, open_record_writer
from stereogaze.study.discomfort.cached_views import load_cached_views
from stereogaze.study.discomfort.records import BatchInspection, PairInspection

_DEPTH_GRID_SIZE = (12, 8)
_MIN_CELL_COVERAGE = 0.1
_MIN_IDENTICAL_CORRELATION = 0.98
_MAX_IDENTICAL_DISPARITY_PX = 0.25
_MAX_CODING_ERROR = 12  # grey levels, after smoothing


def inspect_pairs(signatures_path: str, *, batch: Batch) -> BatchInspection:
    """Measure each pair, and write a record with its `signature` and `depth_grid`."""
    inspections = {}
    with open_record_writer(signatures_path) as write_record:
        for pair in track_progress(batch.pairs, "Inspecting"):
            with add_pair_context(pair):
                inspections[pair.id], arrays = inspect_views(*load_cached_views(pair, batch))
            write_record(arrays)
    return BatchInspection(inspections)


def inspect_views(left: np.ndarray, right: np.ndarray) -> tuple[PairInspection, ArrayRecord]:
    """Return the measurements of one pair, and the arrays that compare it with other pairs."""
    left_grey, right_grey = compute_luminance(left), compute_luminance(right)
    offset = measure_vertical_offset(left_grey, right_grey)
    plane = offset.correction if offset else None
    samples = sample_disparity(left_grey, align_view(right_grey, plane))
    quantiles = compute_sample_quantiles(samples)
    signature = compute_signature(left_grey, right_grey)
    correlation = correlate_views(signature)
    is_similar = correlation is None or correlation > _MIN_IDENTICAL_CORRELATION
    inspection = PairInspection(
        quantiles=None if quantiles is None else quantiles.round(2).tolist(),
        vertical_offset_px=offset.median_px if offset else None,
        plane=list(dataclasses.astuple(plane)) if plane else None,
        view_correlation=correlation,
        has_identical_views=is_similar and _is_same_image(left_grey, right_grey),
        order_evidence=0.0 if quantiles is None else estimate_order_evidence(left, right),
    )
    return inspection, {"signature": signature, "depth_grid": _compute_depth_grid(samples)}


def _is_same_image(left: np.ndarray, right: np.ndarray) -> bool:
    """Test whether two grey views differ by no more than coding error.

    For small disparities, the difference divided by the horizontal gradient is the disparity.
    """
    first, second = (cv2.GaussianBlur(v.astype(np.float32), (0, 0), 2) for v in (left, right))
    difference, gradient = first - second, cv2.Sobel(first, cv2.CV_32F, 1, 0, scale=1 / 8)
    return bool(
        difference.std() <= _MAX_IDENTICAL_DISPARITY_PX * gradient.std()
        and np.abs(difference).max() <= _MAX_CODING_ERROR
    )


def _compute_depth_grid(samples: np.ndarray) -> np.ndarray:
    """Average the disparity samples over a coarse grid; NaN where a cell has too few."""
    sums, coverage = (
        cv2.resize(values.astype(np.float32), _DEPTH_GRID_SIZE, interpolation=cv2.INTER_AREA)
        for values in (np.nan_to_num(samples), np.isfinite(samples))
    )
    return sums / np.where(coverage >= _MIN_CELL_COVERAGE, coverage, np.float32(np.nan))
