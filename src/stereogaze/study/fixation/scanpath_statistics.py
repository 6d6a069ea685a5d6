"""Statistics that quantify the paper's observations about its three observers."""

from itertools import islice

import numpy as np

from stereogaze.fixation.density import compute_saccade_lengths
from stereogaze.fixation.models.bayesian.parameters import STRATEGIES, ResponseParameters
from stereogaze.fixation.models.bayesian.response import compute_patch_maps
from stereogaze.fixation.models.bayesian.searcher import create_searcher
from stereogaze.quality.compression import compress_image, compute_patch_errors
from stereogaze.study.fixation.parameters import SimulationParameters
from stereogaze.study.fixation.records import ScanpathStatistics


def generate_pink_noise(shape: tuple[int, int], seed: int) -> np.ndarray:
    """Generate 8-bit noise with a 1/f amplitude spectrum, mean 128 and standard deviation 32."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    frequency[0, 0] = np.inf
    white_spectrum = np.fft.rfft2(np.random.default_rng(seed).standard_normal(shape))
    noise = np.fft.irfft2(white_spectrum / frequency, shape)
    return np.clip(np.rint(128 + 32 * noise / noise.std()), 0, 255).astype(np.uint8)


def measure_scanpath_statistics(
    image: np.ndarray, simulation: SimulationParameters, scanpath_count: int
) -> ScanpathStatistics:
    """Average over `scanpath_count` scanpaths of each strategy on the pristine `image`."""
    recipe, vision, seed = simulation.pristine_recipe, simulation.vision, simulation.seed
    maps = compute_patch_maps(image, recipe, patch_px=vision.patch_px)
    searcher = create_searcher(image, recipe, vision, maps)
    starts = np.broadcast_to(searcher.start, (scanpath_count, 1, 2))
    response, contrast, border_distance, saccade_length = {}, {}, {}, {}
    for strategy in STRATEGIES:
        points = searcher.simulate_scanpaths(
            strategy, paths=scanpath_count, fixations=simulation.fixation_count, seed=seed
        )
        columns, rows = (points // vision.patch_px).astype(int).T
        response[strategy] = searcher.response[rows, columns].mean()
        contrast[strategy] = maps.contrast[rows, columns].mean()
        border_distance[strategy] = np.minimum(points, image.shape[1::-1] - points).min(-1).mean()
        saccade_length[strategy] = compute_saccade_lengths(np.hstack([starts, points])).mean()
    distances = []
    steps = searcher.generate_steps("elm", np.random.default_rng(seed))
    for step in islice(steps, simulation.fixation_count):
        peak = np.unravel_index(step.posterior.argmax(), step.posterior.shape)
        distances.append(np.hypot(*((np.array(peak[::-1]) + 0.5) * vision.patch_px - step.point)))
    return ScanpathStatistics(
        response=response,
        contrast=contrast,
        border_distance_px=border_distance,
        saccade_length_px=saccade_length,
        agreement=float(np.mean(np.array(distances) <= vision.sigma_px)),
    )


def correlate_brisque_with_ssim(
    image: np.ndarray, quality: int, recipe: ResponseParameters, patch_px: int
) -> float | None:
    """Correlate a JPEG's local BRISQUE with 1 - SSIM over patches; None if either is constant."""
    distorted = compress_image(image, "jpeg", quality)
    brisque = compute_patch_maps(distorted, recipe, patch_px=patch_px).brisque
    errors = compute_patch_errors(image, distorted, patch_px)["ssim"]
    if brisque is None or not (np.ptp(brisque) and np.ptp(errors)):
        return None
    return float(np.corrcoef(brisque.ravel(), errors.ravel())[0, 1])
