"""Scanpaths and maps drawn over an image."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.image import AxesImage

from stereogaze.core.image_arrays import compute_luminance
from stereogaze.core.resampling import downscale_to_side
from stereogaze.fixation.density import Size
from stereogaze.plotting.style import open_figure

_DENSITY_TICKS = (0, 1, 3, 10, 30, 100, 300, 1000)
_SCANPATH_COLOR = "#FFD400"


def draw_image(
    axes: Axes, values: np.ndarray, size: Size, title: str = "", **style: Any
) -> AxesImage:
    """Draw an 8-bit image or a map over the extent `size`, with the axes in image pixels."""
    defaults = {"cmap": "gray", "vmin": 0, "vmax": 255} if values.dtype == np.uint8 else {}
    axes.set(title=title, xlim=(0, size[0]), ylim=(size[1], 0))
    axes.set_axis_off()
    return axes.imshow(
        values, extent=(0, size[0], size[1], 0), **({"cmap": "magma"} | defaults | style)
    )


def draw_heat_map(
    axes: Axes,
    image: np.ndarray,
    density: np.ndarray,
    size: Size,
    title: str = "",
    max_ratio: float | None = None,
) -> AxesImage:
    """Overlay the ratio of `density` to a uniform one, on a square-root scale up to `max_ratio`."""
    draw_image(axes, compute_luminance(image), size, title)
    ratios, norm = density / density.mean(), PowerNorm(0.5, 0, max_ratio)
    return draw_image(axes, ratios, size, title, alpha=0.7, norm=norm, interpolation="bilinear")


def add_density_bar(artist: AxesImage, **options: Any) -> None:
    """Add the colour bar of a heat map. `options` are those of `Figure.colorbar`."""
    label = "Fixation density / uniform density"
    artist.figure.colorbar(artist, label=label, ticks=_DENSITY_TICKS, **options)


def add_color_bar(artist: AxesImage, extend: str = "neither") -> None:
    """Add a colour bar of the height of `artist`'s axes to their right."""
    bar_axes = artist.axes.inset_axes((1.03, 0, 0.04, 1))
    artist.figure.colorbar(artist, cax=bar_axes, extend=extend)


def draw_fixations(axes: Axes, points: np.ndarray) -> None:
    """Draw `points` as unconnected dots."""
    x, y = np.reshape(points, (-1, 2)).T
    axes.scatter(x, y, 5, _SCANPATH_COLOR, edgecolors="black", linewidths=0.25, rasterized=True)


def draw_scanpath(
    axes: Axes, points: np.ndarray, size: Size, font_pt: float = 7, label_fraction: float = 0.04
) -> None:
    """Draw numbered fixations from a cross at the centre.

    Fixations within `label_fraction` of the longer side share a label.
    """
    x, y = np.vstack([np.divide(size, 2), points]).T
    axes.plot(x, y, color="black", linewidth=1.8, alpha=0.6)
    axes.plot(x, y, ".-", color=_SCANPATH_COLOR, linewidth=0.8, markersize=4)
    axes.plot(x[0], y[0], "P", color="white", markeredgecolor="black", markeredgewidth=0.5)
    labels: dict[tuple[float, ...], list[str]] = {}
    for number, point in enumerate(points, 1):
        nearby = (xy for xy in labels if np.abs(point - xy).max() < label_fraction * max(size))
        labels.setdefault(next(nearby, tuple(point)), []).append(str(number))
    box = {
        "boxstyle": "round,pad=0.18,rounding_size=0.6",
        "facecolor": _SCANPATH_COLOR,
        "linewidth": 0.4,
    }
    for position, numbers in labels.items():
        label = ",".join(numbers[:5]) + "…" * (len(numbers) > 5)
        text = axes.text(*position, label, ha="center", va="center", size=font_pt, bbox=box)
        text.set_in_layout(False)


def save_scanpath_plots(
    path_file: Path, heat_file: Path, image: np.ndarray, scanpaths: np.ndarray, density: np.ndarray
) -> None:
    """Write `image` with `scanpaths`, of which the first is numbered, and with `density`."""
    size, thumbnail = (image.shape[1], image.shape[0]), downscale_to_side(image, 1200)
    width, height = (max(1.0, 6 * side / max(size)) for side in size)
    with open_figure(path_file, size=(width, height)) as figure:
        axes = figure.add_subplot()
        draw_image(axes, thumbnail, size)
        opacity = min(0.6, 1.5 / len(scanpaths) ** 0.5)
        style = {"colors": _SCANPATH_COLOR, "linewidths": 0.5, "alpha": opacity, "zorder": 1}
        axes.add_collection(LineCollection(list(scanpaths[1:]), **style))
        draw_fixations(axes, scanpaths[1:])
        draw_scanpath(axes, scanpaths[0], size, font_pt=8)
    with open_figure(heat_file, size=(width + 0.9, max(height, 2.4))) as figure:
        artist = draw_heat_map(figure.add_subplot(), thumbnail, density, size)
        add_density_bar(artist, shrink=0.9)
