"""The predictions, on the stimuli of an eye-tracking study, of the models that are not fitted."""

from collections.abc import Sequence

import cv2
import numpy as np

from stereogaze.core.progress import track_progress
from stereogaze.fixation.models.baselines import compute_spectral_residual
from stereogaze.fixation.models.bayesian.parameters import STRATEGIES
from stereogaze.fixation.models.bayesian.searcher import create_searcher
from stereogaze.fixation.sampling import derive_seed
from stereogaze.io.arrays import ArrayRecord, write_records
from stereogaze.io.images import read_image
from stereogaze.study.fixation.parameters import ImageFile, SimulationParameters

_MAP_SIDE = 200


def analyse_stimuli(
    output_path: str,
    *,
    images: Sequence[ImageFile],
    simulation: SimulationParameters,
    scanpath_count: int,
) -> None:
    """Write a record per image with, by model, a saliency map (2-D) or scanpaths (3-D)."""
    progress = track_progress(images, "Simulating")
    write_records(
        output_path, (_predict_fixations(i, simulation, scanpath_count) for i in progress)
    )


def _predict_fixations(
    file: ImageFile, simulation: SimulationParameters, scanpath_count: int
) -> ArrayRecord:
    image, seed = read_image(file.path), derive_seed(simulation.seed, file.id)
    searcher = create_searcher(image, simulation.pristine_recipe, simulation.vision)
    map_size = (_MAP_SIDE, _MAP_SIDE)
    # The strips at the right and bottom that belong to no patch replicate the nearest patch.
    scale = np.diag(np.divide(image.shape[1::-1], _MAP_SIDE * simulation.vision.patch_px))
    response = cv2.warpAffine(
        searcher.response.astype(np.float32),
        np.column_stack([scale, scale.diagonal() / 2 - 0.5]),
        map_size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    residual = cv2.resize(compute_spectral_residual(image), map_size, interpolation=cv2.INTER_AREA)
    return {"spectral_residual": residual, "response": response} | {
        strategy: searcher.simulate_scanpaths(
            strategy, paths=scanpath_count, fixations=simulation.fixation_count, seed=seed
        )
        for strategy in STRATEGIES
    }
