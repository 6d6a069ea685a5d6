"""The simulations behind Figures 2 to 6."""

from dataclasses import replace
from itertools import islice

import numpy as np

from stereogaze.core.resampling import downscale_to_side
from stereogaze.fixation.models.bayesian.parameters import STRATEGIES
from stereogaze.fixation.models.bayesian.response import compute_patch_maps
from stereogaze.fixation.models.bayesian.searcher import Searcher, create_searcher
from stereogaze.fixation.models.bayesian.visibility import compute_visibility
from stereogaze.io.arrays import write_records
from stereogaze.io.images import read_image
from stereogaze.quality.compression import compress_image
from stereogaze.study.fixation.parameters import SimulationParameters
from stereogaze.study.fixation.records import (
    ImageExample,
    NoiseExample,
    SearchExample,
    write_json_records,
)
from stereogaze.study.fixation.scanpath_statistics import (
    generate_pink_noise,
    measure_scanpath_statistics,
)

_NOISE_SHAPE = (512, 768)
_NOISE_IMAGE_COUNT = 40
_ZOOM_PATCH_COUNT = 8


def simulate_example(
    output_path: str, *, image_path: str, simulation: SimulationParameters, codec: str, quality: int
) -> None:
    """Write the `ImageExample` of the pristine image and that of its compressed copy.

    As in the paper, and unlike the distraction experiment, their response parameters differ.
    """
    pristine = read_image(image_path)
    images = pristine, compress_image(pristine, codec, quality)
    vision, size = simulation.vision, np.array(pristine.shape[1::-1])
    searches, patch_maps = [], []
    for image, recipe in zip(images, (simulation.pristine_recipe, simulation.recipe), strict=True):
        patch_maps.append(
            compute_patch_maps(image, replace(recipe, tau=1), patch_px=vision.patch_px)
        )
        searcher = create_searcher(image, recipe, vision, patch_maps[-1])
        searches.append(_simulate_search(searcher, downscale_to_side(image), size, simulation))
    zoom_size = np.minimum(_ZOOM_PATCH_COUNT * vision.patch_px, size)
    first_fixation = searches[1].scanpaths[STRATEGIES.index("elm"), 0]
    corner = np.clip(first_fixation - zoom_size // 2, 0, size - zoom_size).astype(int)
    (left, top), (right, bottom) = corner, corner + zoom_size
    examples = (
        ImageExample(
            **vars(search),
            **maps._asdict(),
            zoom=image[top:bottom, left:right],
            zoom_box=np.append(corner, zoom_size),
        )
        for image, search, maps in zip(images, searches, patch_maps, strict=True)
    )
    write_records(output_path, map(vars, examples))


def simulate_noise_search(
    example_path: str, statistics_path: str, *, simulation: SimulationParameters
) -> None:
    """Write the `NoiseExample` of one 1/f noise image, and the scanpath statistics of many."""
    noise = generate_pink_noise(_NOISE_SHAPE, simulation.seed)
    searcher = create_searcher(noise, simulation.pristine_recipe, simulation.vision)
    y, x = np.indices(_NOISE_SHAPE)[:, ::2, ::2] + 0.5
    distances = np.hypot(x - searcher.start[0], y - searcher.start[1])
    search = _simulate_search(searcher, noise, np.array(_NOISE_SHAPE[::-1]), simulation)
    example = NoiseExample(
        **vars(search), visibility=compute_visibility(distances, simulation.vision)
    )
    write_records(example_path, [vars(example)])
    statistics = (
        measure_scanpath_statistics(
            generate_pink_noise(_NOISE_SHAPE, seed), replace(simulation, seed=seed + 1), 2
        )
        for seed in range(simulation.seed, simulation.seed + _NOISE_IMAGE_COUNT)
    )
    write_json_records(statistics_path, statistics)


def _simulate_search(
    searcher: Searcher, thumbnail: np.ndarray, size: np.ndarray, simulation: SimulationParameters
) -> SearchExample:
    scanpaths, last_priors, last_rewards = [], [], []
    for strategy in STRATEGIES:
        steps, points = (
            searcher.generate_steps(strategy, np.random.default_rng(simulation.seed)),
            [],
        )
        for step in islice(steps, simulation.fixation_count):
            points.append(step.point)
        scanpaths.append(points)
        last_priors.append(step.prior)
        last_rewards.append(searcher.compute_reward(strategy, step.posterior))
    return SearchExample(
        thumbnail=thumbnail,
        size=size,
        patch_px=np.array(simulation.vision.patch_px),
        response=searcher.response,
        scanpaths=np.array(scanpaths),
        last_priors=np.array(last_priors),
        last_rewards=np.array(last_rewards),
    )
