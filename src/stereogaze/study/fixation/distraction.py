"""The distraction experiment: whether compression attracts fixations to distorted regions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.progress import track_progress
from stereogaze.fixation.density import estimate_fixation_density, find_cell_indices
from stereogaze.fixation.models.custom import create_function_model
from stereogaze.fixation.predictions import predict_scanpaths, stack_positions
from stereogaze.fixation.protocols import FixationModel, Stimulus
from stereogaze.fixation.registry import DEFAULT_OBSERVERS, OBSERVERS, create_observer
from stereogaze.fixation.sampling import derive_seed
from stereogaze.io.images import read_image
from stereogaze.quality.compression import compress_image, compute_patch_errors
from stereogaze.quality.patches import compute_patch_grid
from stereogaze.study.fixation.parameters import DistractionExperiment, ImageFile
from stereogaze.study.fixation.records import (
    RESEEDED,
    Condition,
    DistractionRow,
    ImageMeasurements,
    write_json_records,
)
from stereogaze.study.fixation.scanpath_statistics import (
    correlate_brisque_with_ssim,
    measure_scanpath_statistics,
)


def measure_batch(
    output_path: str, *, images: Sequence[ImageFile], experiment: DistractionExperiment
) -> None:
    """Write the `ImageMeasurements` of each of `images`."""
    progress = track_progress(images, "Measuring distraction")
    write_json_records(output_path, (_measure_image(image, experiment) for image in progress))


def _measure_image(file: ImageFile, experiment: DistractionExperiment) -> ImageMeasurements:
    image, seed = read_image(file.path), derive_seed(experiment.simulation.seed, file.id)
    try:
        rows = list(measure_distraction(image, experiment, seed))
    except InputError as error:
        raise InputError(f"image {file.id}: {error}") from None
    simulation = replace(experiment.simulation, seed=seed)
    return ImageMeasurements(
        rows=rows,
        statistics=measure_scanpath_statistics(image, simulation, experiment.scanpath_count),
        brisque_correlation=correlate_brisque_with_ssim(
            image, min(experiment.qualities), simulation.recipe, simulation.vision.patch_px
        ),
    )


def select_most_distorted_patches(errors: np.ndarray, fraction: float) -> np.ndarray:
    """Return weight 1 for the `fraction` of patches with the highest `errors`, otherwise 0.

    Patches tied at the threshold divide the remaining weight equally.
    """
    patch_count = fraction * errors.size
    threshold = np.sort(errors, axis=None)[-int(np.ceil(patch_count))]
    is_above, is_tied = errors > threshold, errors == threshold
    return is_above + is_tied * (patch_count - is_above.sum()) / is_tied.sum()


def measure_distraction(
    image: np.ndarray, experiment: DistractionExperiment, seed: int
) -> Iterator[DistractionRow]:
    """Yield a row for each observer, tau, codec and quality, including the controls.

    The pristine and the distorted image go through the same model, with different seeds.
    """
    patch_px = experiment.simulation.vision.patch_px
    shape = compute_patch_grid(image.shape, patch_px)
    size = (shape[1] * patch_px, shape[0] * patch_px)

    def compute_fractions(
        scanpaths: Sequence[np.ndarray], regions: dict[str, np.ndarray]
    ) -> dict[str, float]:
        cells, first_cells = (
            find_cell_indices(stack_positions(scanpaths, n), size, shape) for n in (None, 1)
        )
        fractions = {name: float(region.flat[cells].mean()) for name, region in regions.items()}
        return fractions | {"first": float(regions["ssim"].flat[first_cells].mean())}

    def compute_distance(*samples: Sequence[np.ndarray]) -> float:
        first, second = (
            estimate_fixation_density(stack_positions(p), size, shape, experiment.blur_px)
            for p in samples
        )
        return float(np.abs(first - second).sum() / 2)

    pristine = Stimulus(image)
    pristine_scanpaths = _simulate_observers(pristine, experiment, 2 * seed)
    for codec in experiment.codecs:
        for quality in sorted({100, *experiment.qualities}, reverse=True):
            distorted = compress_image(image, codec, quality)
            regions = {
                measure: select_most_distorted_patches(errors, experiment.region_fraction)
                for measure, errors in compute_patch_errors(image, distorted, patch_px).items()
            }
            versions = {(codec, quality): Stimulus(distorted)}
            if (codec, quality) == (experiment.codecs[0], min(experiment.qualities)):
                versions[RESEEDED, 0] = pristine
            for compression, version in versions.items():
                for key, points in _simulate_observers(version, experiment, 2 * seed + 1).items():
                    yield DistractionRow(
                        condition=Condition(*key, *compression),
                        pristine_fractions=compute_fractions(pristine_scanpaths[key], regions),
                        distorted_fractions=compute_fractions(points, regions),
                        distance=compute_distance(pristine_scanpaths[key], points),
                    )


def _simulate_observers(
    stimulus: Stimulus, experiment: DistractionExperiment, seed: int
) -> dict[tuple[str, float | None], Sequence[np.ndarray]]:
    """Return scanpaths by observer and tau, which is None for an observer without a recipe."""
    simulation, image = experiment.simulation, np.asarray(stimulus.image)
    # In descending order, so that tau = 0 reuses the patch maps that include BRISQUE.
    recipes = {tau: replace(simulation.recipe, tau=tau) for tau in (simulation.recipe.tau, 0.0)}
    models: dict[tuple[str, float | None], FixationModel] = {}
    for name in DEFAULT_OBSERVERS:
        entry = OBSERVERS[name]
        for tau, recipe in recipes.items() if "recipe" in entry.option_names else [(None, None)]:
            options = entry.select_options(recipe=recipe, vision=simulation.vision)
            models[name, tau] = create_observer(name, stimulus, **options)
    for name, source in experiment.functions.items():
        models[name, None] = create_function_model(source.function, source.options, image, seed)
    return {
        key: predict_scanpaths(
            model,
            (image.shape[1], image.shape[0]),
            scanpath_count=experiment.scanpath_count,
            fixation_count=simulation.fixation_count,
            seed=seed,
        )
        for key, model in models.items()
    }
