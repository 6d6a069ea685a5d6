"""People's fixations on an image beside each model's density."""

import math
from collections.abc import Sequence

import numpy as np

from stereogaze.core.resampling import downscale_to_side
from stereogaze.fixation.density import estimate_fixation_density
from stereogaze.fixation.metrics.names import BASELINE, CEILING
from stereogaze.io.arrays import read_record
from stereogaze.io.images import read_image
from stereogaze.plotting.scanpaths import add_density_bar, draw_fixations, draw_heat_map, draw_image
from stereogaze.plotting.style import open_figure
from stereogaze.study.fixation.model_names import get_model_title
from stereogaze.study.fixation.parameters import ImageFile, ScoringParameters
from stereogaze.study.fixation.records import HumanScores, TrialSet

_COLUMN_COUNT = 4
_THUMBNAIL_SIDE = 400


def plot_density_figure(
    trial_set: TrialSet,
    scores: HumanScores,
    density_paths: Sequence[str],
    figure_paths: Sequence[str],
    *,
    image: ImageFile,
    scoring: ScoringParameters,
    width_in: float,
) -> None:
    """Plot one example `image`. Each of `density_paths` has a record for each example."""
    index, record_index = (
        trial_set.image_names.index(image.id),
        scoring.example_names.index(image.id),
    )
    points, size = np.vstack(trial_set.scanpaths[index]), trial_set.sizes[index]
    densities = {**read_record(path, record_index) for path in density_paths}
    shape = densities[BASELINE].shape
    empirical = estimate_fixation_density(points, size, shape, scoring.px_per_degree)
    panels = [(get_model_title(CEILING), empirical)] + [
        (f"{get_model_title(row.model)}\nNSS {row.nss:.2f}", densities[row.model])
        for row in scores.rows
        if row.trial_index == index and row.model in densities
    ]
    _plot_densities(figure_paths, image, points, panels, width_in)


def _plot_densities(
    paths: Sequence[str],
    file: ImageFile,
    points: np.ndarray,
    panels: Sequence[tuple[str, np.ndarray]],
    width_in: float,
) -> None:
    """Draw `points`, then each titled density on the colour scale of the first."""
    image = read_image(file.path)
    size, thumbnail = (image.shape[1], image.shape[0]), downscale_to_side(image, _THUMBNAIL_SIDE)
    row_count = math.ceil((len(panels) + 1) / _COLUMN_COUNT)
    panel_height = (width_in / _COLUMN_COUNT - 0.1) * min(max(size[1] / size[0], 0.3), 1.5)
    with open_figure(*paths, size=(width_in, row_count * (panel_height + 0.4) + 0.8)) as figure:
        figure.suptitle(file.id)
        grid = figure.subplots(row_count, _COLUMN_COUNT, squeeze=False)
        for axes in grid.flat:
            axes.set_axis_off()
        draw_image(grid[0, 0], thumbnail, size, f"{len(points):,} fixations")
        draw_fixations(grid[0, 0], points)
        max_ratio = panels[0][1].max() * panels[0][1].size
        for axes, (title, density) in zip(grid.flat[1:], panels, strict=False):
            artist = draw_heat_map(axes, thumbnail, density, size, title, max_ratio)
        add_density_bar(
            artist, ax=grid, location="bottom", shrink=0.5, aspect=35, pad=0.02, extend="max"
        )
