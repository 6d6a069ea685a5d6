"""Figures 2 to 6 of Tu (2021)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from stereogaze.fixation.models.bayesian.parameters import STRATEGIES
from stereogaze.fixation.registry import OBSERVERS
from stereogaze.io.arrays import read_record, read_records
from stereogaze.plotting.scanpaths import add_color_bar, draw_image, draw_scanpath
from stereogaze.plotting.style import open_figure
from stereogaze.quality.codecs import CODECS
from stereogaze.study.fixation.records import ImageExample, NoiseExample, SearchExample

_REWARD_TITLES = {"map": "posterior", "elm": "information gain", "nelm": "normalised gain"}
_MAP_TITLES = {
    "contrast": "RMS contrast",
    "luminance": "Luminance",
    "entropy": "Entropy (bits)",
    "brisque": "Local BRISQUE",
    "response": "Response",
}


def plot_noise_figures(
    example_path: str, *, figure2: Sequence[str], figure4: Sequence[str], width_in: float
) -> None:
    """Write Figure 2 (visibility and inhibition of return) and Figure 4 (search on 1/f noise)."""
    example, index = NoiseExample(**read_record(example_path)), STRATEGIES.index("map")
    size = tuple(example.size)
    with open_figure(*figure2, size=_compute_figure_size(width_in, example, 1, 2, 0.55)) as figure:
        left, right = figure.subplots(1, 2)
        add_color_bar(draw_image(left, example.visibility, size, "Visibility d' from the centre"))
        prior, title = example.last_priors[index], "Prior under inhibition of return"
        add_color_bar(_draw_patch_map(right, example, prior, title, vmin=0, vmax=1))
        draw_scanpath(right, example.scanpaths[index, :-1], size)
    with open_figure(*figure4, size=_compute_figure_size(width_in, example, 2, 2, 0.45)) as figure:
        figure.suptitle("1/f noise")
        _draw_searches(figure.subplots(2, 2), example, ("map", "elm"))


def plot_example_figures(
    example_path: str,
    *,
    figure3: Sequence[str],
    figure5: Sequence[str],
    figure6: Sequence[str],
    image_name: str,
    codec: str,
    quality: int,
    width_in: float,
) -> None:
    """Write Figure 3 (patch maps), Figure 5 (pristine search) and Figure 6 (compressed search)."""
    pristine, distorted = (ImageExample(**record) for record in read_records(example_path))
    compression = f"{CODECS[codec]}, quality {quality}"
    with open_figure(*figure3, size=_compute_figure_size(width_in, pristine, 3, 4, 0.18)) as figure:
        figure.suptitle(image_name)
        _draw_map_pairs(figure.subplots(3, 4).reshape(6, 2), (pristine, distorted), compression)
    with open_figure(*figure5, size=_compute_figure_size(width_in, pristine, 2, 3, 0.4)) as figure:
        figure.suptitle(f"{image_name}, pristine")
        _draw_searches(figure.subplots(2, 3), pristine, STRATEGIES)
    with open_figure(*figure6, size=_compute_figure_size(width_in, distorted, 3, 3, 0.4)) as figure:
        figure.suptitle(f"{image_name}, {compression}")
        grid = figure.subplots(3, 3)
        _draw_searches(grid, distorted, STRATEGIES)
        left, top, width, height = distorted.zoom_box
        grid[0, 1].add_patch(Rectangle((left, top), width, height, fill=False, color="cyan"))
        zooms = {"Pristine, for comparison": pristine.zoom, "ELM's first fixation": distorted.zoom}
        for axes, (title, zoom) in zip(grid[2, :2], zooms.items(), strict=True):
            draw_image(axes, zoom, (width, height), title, interpolation="nearest")
        add_color_bar(
            _draw_patch_map(
                grid[2, 2], distorted, distorted.brisque, "Local BRISQUE", vmin=0, vmax=100
            )
        )


def _compute_figure_size(
    width_in: float,
    example: SearchExample,
    row_count: int,
    column_count: int,
    color_bar_in: float = 0.0,
) -> tuple[float, float]:
    """Compute the size in inches of a grid of panels that each reserve `color_bar_in`."""
    width, height = example.size
    panel_width = width_in / column_count - 0.1 - color_bar_in
    panel_height = panel_width * min(max(height / width, 0.3), 1.5)
    return width_in, row_count * (panel_height + 0.25) + 0.25


def _draw_patch_map(
    axes: Axes, example: SearchExample, values: np.ndarray, title: str, **style: Any
) -> AxesImage:
    extent = tuple(example.patch_px * np.array(values.shape[::-1]))
    artist = draw_image(axes, values, extent, title, interpolation="nearest", **style)
    axes.set(xlim=(0, example.size[0]), ylim=(example.size[1], 0))
    return artist


def _draw_searches(grid: np.ndarray, example: SearchExample, strategies: Sequence[str]) -> None:
    """Draw each strategy's scanpath above the map from which it selected its last fixation."""
    size = tuple(example.size)
    for (top, bottom), strategy in zip(grid[:2].T, strategies, strict=True):
        index = STRATEGIES.index(strategy)
        draw_image(top, example.thumbnail, size, OBSERVERS[strategy].title)
        draw_scanpath(top, example.scanpaths[index], size, label_fraction=0.075)
        title = f"Last {_REWARD_TITLES[strategy]} / maximum"
        rewards = example.last_rewards[index]
        artist = _draw_patch_map(bottom, example, rewards / rewards.max(), title, vmin=0, vmax=1)
        add_color_bar(artist)


def _draw_map_pairs(pairs: np.ndarray, examples: Sequence[ImageExample], compression: str) -> None:
    """Draw the pristine and the compressed image, then each of their maps, in `pairs` of axes."""
    for axes, example, title in zip(pairs[0], examples, ("Pristine", compression), strict=True):
        draw_image(axes, example.thumbnail, tuple(example.size), title)
    for pair, (key, title) in zip(pairs[1:], _MAP_TITLES.items(), strict=True):
        shares_scale = key != "response"  # an equalised response has a much smaller maximum
        is_clipped = key == "contrast"  # a few nearly black patches span most of its range
        maps = [getattr(example, key) for example in examples]
        for index, label in enumerate((title, "The same, compressed")):
            limit = np.percentile(maps if shares_scale else maps[index], 95 if is_clipped else 100)
            artist = _draw_patch_map(
                pair[index], examples[index], maps[index], label, vmin=0, vmax=limit or 1
            )
            if index == 1 or not shares_scale:
                add_color_bar(artist, extend="max" if is_clipped else "neither")
