"""Benchmark cases: each stage, its peer implementations, and the comparison of their outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np

from benchmarks import peers, video
from benchmarks.inputs import SIZES, Size, compute_rated_features, resize_scene
from benchmarks.timing import BenchmarkTarget
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.datasets.middlebury import Scene
from stereogaze.disparity.estimate import estimate_disparity
from stereogaze.features.chen2016 import extract_features
from stereogaze.prediction.cross_validation import evaluate_features
from stereogaze.quality.brisque import MODEL_FILE, RANGE_FILE, local_brisque
from stereogaze.stats.splits import assign_split_folds
from tests.oracles.features import compute_reference_features
from tests.oracles.fixation import extract_windows

MATCHER_PEERS: dict[str, list[Callable[[Scene], peers.PeerMatcher]]] = {
    "dsad": [peers.create_stereo_bm],
    "dssim": [peers.create_numpy_ssim],
    "dflow": [peers.create_tv_l1],
    "sgm": [
        partial(peers.create_stereo_sgbm, grey=False),
        partial(peers.create_stereo_sgbm, grey=True),
        peers.create_dis_flow,
    ],
}
_SPLIT_COUNT = 2
_GRID = {"C": [2.0**n for n in range(-2, 9, 2)], "gamma": [2.0**n for n in range(-10, 1, 2)]}


@dataclass(frozen=True)
class BenchmarkCase:
    """A stage on one input. Each peer has a function that compares the two outputs."""

    target: BenchmarkTarget
    input_label: str
    peers: list[tuple[BenchmarkTarget, Callable[[Any, Any], str]]]
    operation_count: int = 1
    """The number of operations in one run; the table reports the time per operation."""


def _create_matcher_case(algorithm: str, source: Scene, size: Size) -> BenchmarkCase:
    scene = resize_scene(source, size)
    low, high = scene.search_range
    tolerance = max(1, size[0] / source.left.shape[1])

    def compare_outputs(
        convert_output: Callable[..., np.ndarray], actual: np.ndarray, output: Any
    ) -> str:
        reference = convert_output(output)
        if algorithm == "dssim":
            return f"{np.mean(actual == reference):.2%} equal"
        valid = scene.visible & np.isfinite(reference)
        if not valid.any():
            close = np.abs(actual - reference)[np.isfinite(reference)] <= tolerance
            return f"{close.mean():.0%} agree" if close.size else ""
        error_rates = (
            np.mean(np.abs(disparity - scene.truth)[valid] > tolerance)
            for disparity in (actual, reference)
        )
        return "{:.1%} wrong against {:.1%}".format(*error_rates)

    views = scene.left, scene.right
    if algorithm in ("dsad", "dssim"):  # their peers receive greyscale views too
        views = compute_luminance(scene.left), compute_luminance(scene.right)
    peer_matchers = (create_peer(scene) for create_peer in MATCHER_PEERS[algorithm])
    return BenchmarkCase(
        BenchmarkTarget(algorithm, partial(estimate_disparity, *views, algorithm, (low, high))),
        _format_size(size) + ("" if algorithm == "dflow" else f" x {high - low + 1}"),
        [
            (peer, partial(compare_outputs, convert_output))
            for peer, convert_output in peer_matchers
        ],
    )


def _create_features_case(source: Scene, size: Size) -> BenchmarkCase:
    scene = resize_scene(source, size)
    left, right = compute_luminance(scene.left), compute_luminance(scene.right)
    disparity = estimate_disparity(left, right, "dsad", scene.search_range)

    def compare_outputs(actual: dict[str, float], reference: dict[str, float]) -> str:
        max_error = max(
            abs(actual[name] - value) / (abs(value) or 1) for name, value in reference.items()
        )
        return f"within {max_error:.4%}"

    peer = BenchmarkTarget(
        "SciPy and NumPy", partial(compute_reference_features, left, right, disparity), serial=True
    )
    target = BenchmarkTarget("14 features", partial(extract_features, left, right, disparity))
    return BenchmarkCase(target, _format_size(size), [(peer, compare_outputs)])


def _create_split_case(scene_count: int) -> BenchmarkCase:
    X, mos, scene_indices = compute_rated_features(scene_count)
    folds = [
        assign_split_folds(scene_indices, seed=0, split_index=split, fold_count=5)
        for split in range(_SPLIT_COUNT)
    ]
    peer = BenchmarkTarget(
        "scikit-learn GridSearchCV",
        lambda: [peers.run_grid_search(X, mos, split_folds, **_GRID) for split_folds in folds],
        lambda: peers.run_grid_search(X, mos, folds[0], C=[1], gamma=[0.1]),
    )

    def compare_outputs(actual: Any, reference: list[float]) -> str:
        return f"SROCC within {np.abs(actual['srocc'] - reference).max():.4f}"

    run = partial(
        evaluate_features, X, mos, scene_indices, splits=_SPLIT_COUNT, seed=0, folds=5, **_GRID
    )
    input_label = f"{len(X)} pairs, 6 x 6 grid, 5 folds"
    return BenchmarkCase(
        BenchmarkTarget("One split", run), input_label, [(peer, compare_outputs)], _SPLIT_COUNT
    )


def _create_brisque_case(source: Scene, size: Size) -> BenchmarkCase:
    grey = compute_luminance(resize_scene(source, size).left)
    scorer = cv2.quality.QualityBRISQUE_create(MODEL_FILE, RANGE_FILE)
    grid = extract_windows(grey, 16, 64)

    def score_windows(row_count: int | None) -> np.ndarray:
        return np.array(
            [[scorer.compute(window.copy())[0] for window in row] for row in grid[:row_count]]
        )

    def compare_outputs(actual: np.ndarray, reference: np.ndarray) -> str:
        return f"{np.mean(np.abs(actual - reference) <= 1):.1%} within 1 point"

    peer = BenchmarkTarget(
        "cv2.quality on each window", partial(score_windows, None), partial(score_windows, 1)
    )
    target = BenchmarkTarget("Local BRISQUE", partial(local_brisque, grey))
    return BenchmarkCase(target, _format_size(size), [(peer, compare_outputs)])


def _create_video_case(source: Scene, size: Size) -> BenchmarkCase:
    target, peer = video.create_video_targets(source, size)
    input_label = f"{_format_size(size)}, half side by side, {video.FRAME_COUNT} frames"
    peer_comparisons = [(peer, video.compare_video_outputs)]
    return BenchmarkCase(target, input_label, peer_comparisons, video.FRAME_COUNT)


def _format_size(size: Size) -> str:
    return f"{size[0]} x {size[1]}"


_IMAGE_CASE_FACTORIES: dict[str, Callable[[Scene, Size], BenchmarkCase]] = {
    **{name: partial(_create_matcher_case, name) for name in MATCHER_PEERS},
    "features": _create_features_case,
    "brisque": _create_brisque_case,
    "video": _create_video_case,
}
_DEFAULT_SIZES = {"brisque": [(768, 512), SIZES["hd"]], "video": [SIZES["hd"]]}
STAGES = (*_IMAGE_CASE_FACTORIES, "split")


def plan_cases(
    stages: list[str], source: Scene, sizes: list[Size] | None, scene_count: int
) -> list[Callable[[], BenchmarkCase]]:
    """Return one factory per case, so that only one case is in memory at a time."""
    factories: list[Callable[[], BenchmarkCase]] = []
    for stage in stages:
        if stage == "split":
            factories.append(partial(_create_split_case, scene_count))
        else:
            default_sizes = _DEFAULT_SIZES.get(stage, SIZES.values())
            factories += [
                partial(_IMAGE_CASE_FACTORIES[stage], source, size)
                for size in sizes or default_sizes
            ]
    return factories
