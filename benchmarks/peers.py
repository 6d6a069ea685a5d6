"""Reference implementations of each stage from established libraries."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from scipy.stats import spearmanr
from skimage.registration import optical_flow_tvl1
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.timing import BenchmarkTarget
from stereogaze.compute.threads import get_thread_count
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.datasets.middlebury import Scene
from stereogaze.disparity.matchers import sgbm
from stereogaze.disparity.matchers.dssim import C1, C2
from stereogaze.stats.splits import TEST_FOLD

type PeerMatcher = tuple[BenchmarkTarget, Callable[[np.ndarray], np.ndarray]]
"""A timed call, and the untimed conversion of its output to disparity (NaN where invalid)."""


def _convert_to_greyscale(scene: Scene) -> Scene:
    return replace(scene, left=compute_luminance(scene.left), right=compute_luminance(scene.right))


def _wrap_opencv_matcher(name: str, matcher: cv2.StereoMatcher, scene: Scene) -> PeerMatcher:
    def convert_output(fixed_point: np.ndarray) -> np.ndarray:
        return np.where(fixed_point < 16 * matcher.getMinDisparity(), np.nan, fixed_point / -16)

    return BenchmarkTarget(name, partial(matcher.compute, scene.left, scene.right)), convert_output


def create_stereo_bm(scene: Scene) -> PeerMatcher:
    """Create OpenCV's block matcher on grey views."""
    low, high = scene.search_range
    matcher = cv2.StereoBM_create((high - low) // 16 * 16 + 16, 7)
    matcher.setMinDisparity(-high)
    return _wrap_opencv_matcher("OpenCV StereoBM, 7 x 7", matcher, _convert_to_greyscale(scene))


def create_stereo_sgbm(scene: Scene, *, grey: bool) -> PeerMatcher:
    """Create OpenCV's semi-global matcher in its fastest mode."""
    matcher = sgbm.create_sgbm(scene.search_range, channels=1 if grey else 3, mode="3way")
    name = f"OpenCV StereoSGBM, 3-way, {'grey' if grey else 'colour'}"
    return _wrap_opencv_matcher(name, matcher, _convert_to_greyscale(scene) if grey else scene)


def create_dis_flow(scene: Scene) -> PeerMatcher:
    """Create OpenCV's dense inverse search, down to single pixels."""
    flow, scene = (
        cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM),
        _convert_to_greyscale(scene),
    )
    flow.setFinestScale(0)
    run = partial(flow.calc, scene.left, scene.right, None)
    return BenchmarkTarget("OpenCV DIS flow, medium, finest scale 0", run), lambda uv: uv[..., 0]


def create_tv_l1(scene: Scene) -> PeerMatcher:
    """Create scikit-image's TV-L1 flow at its defaults."""
    left, right = compute_luminance(scene.left), compute_luminance(scene.right)
    run, warm_up = (partial(optical_flow_tvl1, left[:rows], right[:rows]) for rows in (None, 8))
    return BenchmarkTarget("scikit-image TV-L1", run, warm_up, serial=True), lambda vu: vu[1]


def create_numpy_ssim(scene: Scene) -> PeerMatcher:
    """Create a NumPy implementation of DSSIM, with one Gaussian blur per disparity."""
    left, right = compute_luminance(scene.left), compute_luminance(scene.right)
    run = partial(_search_ssim, left, right, *scene.search_range)
    warm_up = partial(_search_ssim, left, right, 0, 0)
    return BenchmarkTarget("NumPy with cv2.GaussianBlur", run, warm_up), np.asarray


def _search_ssim(left: np.ndarray, right: np.ndarray, low: int, high: int) -> np.ndarray:
    """Select the disparity of maximum SSIM, using precomputed moments and in-place arithmetic."""

    def apply_window(image: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(image, (11, 11), 1.5)[5:-5, 5:-5]

    def compute_moments(
        view: np.ndarray, left_margin: int, right_margin: int
    ) -> tuple[np.ndarray, ...]:
        padded = cv2.copyMakeBorder(
            view, 5, 5, left_margin + 5, right_margin + 5, cv2.BORDER_REPLICATE
        )
        image = padded.astype(np.float32)
        mean = apply_window(image)
        return image, mean, mean**2 + C1 / 2, apply_window(image**2) - mean**2 + C2 / 2

    width, margin = left.shape[1], max(-low, 0)
    left_padded, left_mean, left_power, left_variance = compute_moments(left, 0, 0)
    right_padded, right_mean, right_power, right_variance = compute_moments(
        right, margin, max(high, 0)
    )
    best_score, best_disparity = (
        np.full(left.shape, -np.inf, np.float32),
        np.zeros(left.shape, np.float32),
    )
    for disparity in sorted(range(low, high + 1), key=abs):
        columns = slice(margin + disparity, margin + disparity + width)
        buffer = left_mean * right_mean[:, columns]
        score = (
            apply_window(left_padded * right_padded[:, columns.start : columns.stop + 10]) - buffer
        )
        score += C2 / 2
        buffer += C1 / 2
        score *= buffer
        score /= np.add(left_power, right_power[:, columns], out=buffer)
        score /= np.add(left_variance, right_variance[:, columns], out=buffer)
        np.copyto(best_disparity, disparity, where=score > best_score)
        np.maximum(best_score, score, out=best_score)
    return best_disparity


def run_grid_search(
    X: np.ndarray, mos: np.ndarray, folds: np.ndarray, C: Sequence[float], gamma: Sequence[float]
) -> float:
    """Compute one split's SROCC with scikit-learn; `folds` is from `assign_split_folds`."""
    test = folds == TEST_FOLD
    X = StandardScaler().fit(X[~test]).transform(X)
    search = GridSearchCV(
        SVR(epsilon=0.1),
        {"C": C, "gamma": gamma},
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit(folds[~test]),
        n_jobs=get_thread_count(),
    )
    return spearmanr(search.fit(X[~test], mos[~test]).predict(X[test]), mos[test]).statistic
