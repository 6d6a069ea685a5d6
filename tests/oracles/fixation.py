"""Float64 reference implementations of BRISQUE, the spectral residual and Tu's observers."""

import cv2
import numpy as np
from scipy import ndimage, special

from stereogaze.quality.brisque import MODEL_FILE, RANGE_FILE

SHAPES = np.arange(200, 10001) / 1000
RATIOS = special.gamma(2 / SHAPES) ** 2 / (special.gamma(1 / SHAPES) * special.gamma(3 / SHAPES))


def extract_windows(grey, patch_px=16, window_px=64):
    """Return the window centred on each patch, with shape (rows, columns, window_px, window_px)."""
    padded = np.pad(grey, ((window_px - patch_px) // 2, window_px), mode="reflect")
    all_windows = np.lib.stride_tricks.sliding_window_view(padded, (window_px, window_px))
    return all_windows[::patch_px, ::patch_px][
        : grey.shape[0] // patch_px, : grey.shape[1] // patch_px
    ]


def compute_opencv_brisque(grey, patch_px=16, window_px=64):
    scorer = cv2.quality.QualityBRISQUE_create(MODEL_FILE, RANGE_FILE)
    return np.array(
        [
            [scorer.compute(window.copy())[0] for window in row]
            for row in extract_windows(grey, patch_px, window_px)
        ]
    )


def _fit_generalised_gaussian(values):
    """Return the shape, mean and one-sided variances of an asymmetric generalised Gaussian."""
    left_sigma, right_sigma = (
        np.sqrt(np.mean(side**2)) for side in (values[values < 0], values[values > 0])
    )
    sigma_ratio = left_sigma / right_sigma
    moment_ratio = np.abs(values).mean() ** 2 / np.mean(values**2)
    moment_ratio *= (sigma_ratio**3 + 1) * (sigma_ratio + 1) / (sigma_ratio**2 + 1) ** 2
    shape = SHAPES[np.abs(RATIOS - moment_ratio).argmin()]
    gamma_1, gamma_2, gamma_3 = special.gamma(np.array([1, 2, 3]) / shape)
    return (
        shape,
        (right_sigma - left_sigma) * gamma_2 / gamma_1 * np.sqrt(gamma_1 / gamma_3),
        left_sigma**2,
        right_sigma**2,
    )


def _compute_brisque_features(window):
    features = []
    for image in (window, cv2.resize(window, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_CUBIC)):
        mean, mean_square = (
            ndimage.gaussian_filter(array, 7 / 6, radius=3, mode="nearest")
            for array in (image, image**2)
        )
        deviation = np.where(np.abs(image - mean) < 1e-11, 0, image - mean)
        coefficients = deviation / (np.sqrt(np.abs(mean_square - mean**2)) + 1 / 255)
        padded, size = np.pad(coefficients, 1), len(coefficients)
        shifts = ((0, 1), (1, 0), (1, 1), (-1, 1))
        products = [
            coefficients * padded[1 + y : 1 + y + size, 1 + x : 1 + x + size] for y, x in shifts
        ]
        if not all((array < 0).any() and (array > 0).any() for array in (coefficients, *products)):
            return None
        shape, _, left_variance, right_variance = _fit_generalised_gaussian(coefficients)
        features += [
            shape,
            (left_variance + right_variance) / 2,
            *(x for array in products for x in _fit_generalised_gaussian(array)),
        ]
    return np.array(features)


def compute_float64_brisque(grey):
    svm = cv2.ml.SVM_load(MODEL_FILE)
    storage = cv2.FileStorage(RANGE_FILE, cv2.FILE_STORAGE_READ)
    minimum, maximum = storage.getNode("range").mat()

    def score_window(window):
        features = _compute_brisque_features(window / 255)
        if features is None:
            return 100
        scaled = np.float32([2 * (features - minimum) / (maximum - minimum) - 1])
        return np.clip(svm.predict(scaled)[1].item(), 0, 100)

    return np.array([[score_window(window) for window in row] for row in extract_windows(grey)])


def compute_spectral_residual(grey):
    """Evaluate equations 5 to 9 of Hou and Zhang (2007) on a 64 x 64 image; the maximum is 1."""
    spectrum = np.fft.fft2(grey)
    log_amplitude = np.log(np.abs(spectrum))
    residual = log_amplitude - ndimage.uniform_filter(log_amplitude, 3, mode="wrap")
    squared = np.abs(np.fft.ifft2(np.exp(residual + 1j * np.angle(spectrum)))) ** 2
    saliency = ndimage.gaussian_filter(squared, 8, radius=2)  # the paper leaves the radius open
    return saliency / saliency.max()


def compute_patch_statistics(grey, patch_px=16):
    """Compute the contrast, luminance and entropy of each patch, with shape (3, rows, columns)."""
    statistics = np.zeros((3, grey.shape[0] // patch_px, grey.shape[1] // patch_px))
    for row, column in np.ndindex(statistics.shape[1:]):
        values = grey[
            row * patch_px : (row + 1) * patch_px, column * patch_px : (column + 1) * patch_px
        ]
        probabilities = np.unique(values, return_counts=True)[1] / values.size
        contrast = values.std() / values.mean() if values.any() else 0
        statistics[:, row, column] = (
            contrast,
            values.mean(),
            -(probabilities * np.log2(probabilities)).sum(),
        )
    return statistics


def simulate_scanpath(
    grey, observer, fixation_count, rng, patch_px=16, peak=5, sigma=50, floor=0.01, memory=8
):
    """Simulate a Bayesian observer with the dense patch-to-patch visibility matrix."""
    maps = compute_patch_statistics(grey, patch_px)
    contrast, response = maps[0].ravel(), maps.prod(axis=0).ravel()
    response = response / response.mean()
    centres = (np.indices(maps.shape[1:]).reshape(2, -1).T[:, ::-1] + 0.5) * patch_px

    def evaluate_gaussian(point):
        return np.exp(-((centres - point) ** 2).sum(axis=1) / (2 * sigma**2))

    squared_visibility = (
        np.maximum(floor, peak * np.array([evaluate_gaussian(centre) for centre in centres])) ** 2
    )
    history = [np.array(grey.shape[::-1]) / 2]
    for _ in range(fixation_count):
        noise = np.sqrt(squared_visibility.sum(axis=1)) * rng.standard_normal(len(centres))
        posterior = np.maximum(squared_visibility.sum(axis=1) * response + noise, 0)
        for age, point in enumerate(history[::-1][:memory]):
            posterior *= 1 - (memory - age) / memory * evaluate_gaussian(point)
        posterior /= posterior.sum()
        rewards = {
            "map": posterior,
            "elm": squared_visibility @ posterior,
            "nelm": squared_visibility @ (posterior / np.maximum(contrast, 0.01)),
        }
        history.append(centres[rewards[observer].argmax()])
    return np.array(history[1:])
