"""The jobs that draw Figures 1 to 4 of Chen et al. (2016): example maps and their histograms."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stereogaze.datasets.loading import load_truth
from stereogaze.datasets.pairs import Batch
from stereogaze.features.chen2016 import compute_feature_maps, compute_log_uncertainty
from stereogaze.features.distributions import (
    BIN_EDGES,
    compute_bin_fractions,
    compute_ggd_masses,
    compute_moments,
)
from stereogaze.features.registry import TRUTH
from stereogaze.io.arrays import ArrayRecord, read_record
from stereogaze.plotting.style import (
    COLORS,
    FigureStyle,
    add_legend,
    count_columns,
    create_panels,
    wrap_label,
)
from stereogaze.study.discomfort.display_names import format_matcher_name
from stereogaze.study.discomfort.matched_views import load_matched_views
from stereogaze.study.discomfort.stored_maps import restore_map_record

_PANEL_WIDTH_PX = 500  # wider maps are subsampled to about this width
_MIN_PANEL_WIDTH_IN = 1.6
_MIN_LABELLED_WIDTH_IN = 0.65
_MIN_ROW_HEIGHT_IN = 0.62
_MAX_HEIGHT_IN = 8.3  # leaves room for a caption on a letter page
_MAX_DISPARITY_BINS = 120
_MAX_UNCERTAINTY = 1.5


@dataclass(frozen=True)
class ExamplePair:
    """A pair's left view, and by matcher the right view that it received and its map."""

    id: str
    left: np.ndarray
    right_views: dict[str, np.ndarray]
    maps: dict[str, np.ndarray]
    truth: np.ndarray | None = None


def plot_disparity_maps(
    map_paths: Iterable[str],
    figure_paths: Mapping[str, Sequence[str]],
    *,
    examples: Sequence[tuple[Batch, int]],
    record_indices: Iterable[int],
    matchers: Sequence[str],
    width_in: float,
    footer: str,
) -> None:
    """Write the files that `figure_paths` lists under any of "figure1" to "figure4".

    `examples` has each pair's batch and its index in it. `map_paths` has, for each example in
    turn, one path for each of `matchers`, and `record_indices` the map's index in that file.
    """
    records = map(read_record, map_paths, record_indices, strict=True)
    record_groups = itertools.batched(records, len(matchers), strict=True)
    pairs = [
        _load_example(batch, index, dict(zip(matchers, group, strict=True)))
        for (batch, index), group in zip(examples, record_groups, strict=True)
    ]
    style = FigureStyle(width_in, footer)
    draw_functions = {
        "figure1": partial(draw_maps, pairs),
        "figure2": partial(draw_disparity_histograms, pairs),
        "figure3": partial(draw_uncertainty, pairs[0]),
        "figure4": partial(draw_normalized_disparity, pairs),
    }
    for name, paths in figure_paths.items():
        draw_functions[name](style, *paths)


def draw_maps(pairs: Sequence[ExamplePair], style: FigureStyle, *paths: str) -> None:
    """Draw Figure 1: one column per pair, with the left view and true disparity above the maps."""
    has_truth = any(pair.truth is not None for pair in pairs)
    map_names = [*[TRUTH] * has_truth, *pairs[0].maps]
    row_labels = ["Left view", *map(format_matcher_name, map_names)]
    aspect_ratio = min(1.5, max(pair.left.shape[0] / pair.left.shape[1] for pair in pairs))
    panel_width = (style.width_in - 0.4) / len(pairs) - 0.08
    max_row_height = (_MAX_HEIGHT_IN - 1) / len(row_labels)
    row_height = max(min(panel_width * aspect_ratio + 0.07, max_row_height), _MIN_ROW_HEIGHT_IN)
    titles = [wrap_label(pair.id, panel_width) for pair in pairs]
    height = len(row_labels) * row_height + _measure_titles(titles) + 0.65
    with style.open_figure(*paths, height_in=height) as figure:
        grid = figure.subplots(len(row_labels), len(pairs), squeeze=False)
        for column, pair, title in zip(grid.T, pairs, titles, strict=True):
            _draw_map_column(figure, column, pair, map_names, panel_width)
            column[0].set_title(title)
        for axes in grid.flat:
            axes.set(xticks=[], yticks=[], frame_on=False)
        for axes, label in zip(grid[:, 0], row_labels, strict=True):
            axes.set_ylabel(wrap_label(label, max(row_height, 0.65)))


def draw_disparity_histograms(
    pairs: Sequence[ExamplePair], style: FigureStyle, *paths: str
) -> None:
    """Draw Figure 2: the percentage of pixels at each disparity, on a logarithmic axis."""
    matchers = list(pairs[0].maps)
    panel_width = (style.width_in - 0.7) / len(pairs) - 0.08
    titles = [wrap_label(pair.id, panel_width) for pair in pairs]
    height = 0.95 * len(matchers) + _measure_titles(titles) + 0.5
    with style.open_figure(*paths, height_in=height) as figure:
        grid = figure.subplots(len(matchers), len(pairs), sharex="col", sharey=True, squeeze=False)
        for column, pair, title in zip(grid.T, pairs, titles, strict=True):
            _draw_histogram_column(column, pair)
            column[0].set_title(title)
            _label_disparity_axis(column[-1], panel_width)
        for axes, matcher in zip(grid[:, 0], matchers, strict=True):
            axes.set_ylabel(f"{wrap_label(format_matcher_name(matcher), 0.9)}\n% of pixels")
            _set_log_percent_axis(axes, ticks=(0.01, 1, 100))


def draw_uncertainty(pair: ExamplePair, style: FigureStyle, *paths: str) -> None:
    """Draw Figure 3: one pair's uncertainty histogram by matcher, with its log-normal fit."""
    with _open_panels(style, paths, list(pair.maps), "Density", f"Pair {pair.id}") as (
        panels,
        legend,
    ):
        for axes, (matcher, disparity) in zip(panels, pair.maps.items(), strict=True):
            _, uncertainty, _ = compute_feature_maps(
                pair.left, pair.right_views[matcher], disparity
            )
            legend |= _draw_uncertainty_panel(axes, uncertainty)


def draw_normalized_disparity(
    pairs: Sequence[ExamplePair], style: FigureStyle, *paths: str
) -> None:
    """Draw Figure 4: the histograms of the normalized disparity by matcher, with their GGD fits."""
    matchers = list(pairs[0].maps)
    bin_centers = (BIN_EDGES[1:] + BIN_EDGES[:-1]) / 2
    legend_title = "Histograms (dots) and GGD fits (lines)"
    with _open_panels(style, paths, matchers, "% of pixels", legend_title) as (panels, legend):
        for axes, matcher in zip(panels, matchers, strict=True):
            for pair, color in zip(pairs, itertools.cycle(COLORS)):
                right = pair.right_views[matcher]
                _, _, normalized = compute_feature_maps(pair.left, right, pair.maps[matcher])
                observed = 100 * compute_bin_fractions(normalized)
                fitted = 100 * compute_ggd_masses(compute_moments(normalized))
                (legend[pair.id],) = axes.plot(bin_centers, observed, ".", ms=2.5, color=color)
                axes.plot(bin_centers, fitted, color=color, linewidth=0.7)
            axes.set_xlabel("Normalised disparity")
            _set_log_percent_axis(axes, ticks=(0.01, 0.1, 1, 10, 100))


def _load_example(batch: Batch, index: int, records: Mapping[str, ArrayRecord]) -> ExamplePair:
    pair = batch.pairs[index]
    records = {name: restore_map_record(record, pair, batch) for name, record in records.items()}
    # All matchers that align the pair use the same plane.
    distinct_records = {"plane" in record: record for record in records.values()}
    views = {key: load_matched_views(pair, batch, r) for key, r in distinct_records.items()}
    return ExamplePair(
        pair.id,
        left=next(iter(views.values()))[0],
        right_views={matcher: views["plane" in record][1] for matcher, record in records.items()},
        maps={matcher: record["disparity"] for matcher, record in records.items()},
        truth=load_truth(pair, batch) if pair.truth else None,
    )


def _draw_map_column(
    figure: Figure,
    column: Sequence[Axes],
    pair: ExamplePair,
    map_names: Sequence[str],
    panel_width_in: float,
) -> None:
    """Draw the left view, and below it the maps in `map_names` on one color scale."""
    stride = max(1, pair.left.shape[1] // _PANEL_WIDTH_PX)
    full_maps = pair.maps if pair.truth is None else {TRUTH: pair.truth, **pair.maps}
    maps = {name: disparity[::stride, ::stride] for name, disparity in full_maps.items()}
    ranges = [np.nanpercentile(disparity, (2, 98)) for disparity in maps.values()]
    low, high = np.nanmedian(ranges, axis=0)
    margin = max(0.1 * (high - low), 0.5)
    column[0].imshow(pair.left, cmap="gray", vmin=0, vmax=255)
    for axes, name in zip(column[1:], map_names, strict=True):
        if name in maps:
            image = axes.imshow(maps[name], cmap="viridis_r", vmin=low - margin, vmax=high + margin)
    bar_axes = column[-1].inset_axes((0.05, -0.14, 0.9, 0.07))
    figure.colorbar(image, bar_axes, orientation="horizontal", extend="both")
    _label_disparity_axis(bar_axes, min(panel_width_in, 1.2))


def _label_disparity_axis(axes: Axes, width_in: float) -> None:
    is_narrow = width_in < _MIN_LABELLED_WIDTH_IN
    axes.set_xlabel("px" if is_narrow else wrap_label("Disparity (px)", width_in))
    interval_count = int(np.clip(3 * width_in + 1, 3, 6))
    axes.xaxis.set_major_locator(MaxNLocator(interval_count, integer=True))
    axes.tick_params(axis="x", labelrotation=90 if is_narrow else 0)


def _measure_titles(titles: Iterable[str]) -> float:
    """Return the height in inches of the tallest of `titles`."""
    return 0.14 * max(title.count("\n") + 1 for title in titles)


def _draw_histogram_column(column: Sequence[Axes], pair: ExamplePair) -> None:
    """Draw the histograms of all maps with the same bins, whose width is an integer."""
    maps = pair.maps.values()
    low = np.floor(min(disparity.min() for disparity in maps)) - 0.5
    high = np.ceil(max(disparity.max() for disparity in maps)) + 0.5
    bin_width = np.ceil((high - low) / _MAX_DISPARITY_BINS)
    bin_count = math.ceil((high - low) / bin_width)
    for axes, disparity, color in zip(column, maps, itertools.cycle(COLORS)):
        counts, edges = np.histogram(disparity, bin_count, (low, low + bin_count * bin_width))
        axes.stairs(100 * counts / disparity.size, edges, fill=True, color=color)


def _draw_uncertainty_panel(axes: Axes, uncertainty: np.ndarray) -> dict[str, Artist]:
    """Draw the histogram and its fit, and return their legend entries."""
    counts, edges = np.histogram(np.maximum(uncertainty, 0), 75, (0, _MAX_UNCERTAINTY))
    density = counts / uncertainty.size / edges[1]
    entries: dict[str, Artist] = {"Histogram": axes.stairs(density, edges, fill=True, alpha=0.6)}
    fit = compute_moments(compute_log_uncertainty(uncertainty))
    if fit.std:
        x = np.linspace(0.005, _MAX_UNCERTAINTY, 400)
        gaussian = np.exp(-0.5 * ((np.log(x) - fit.mean) / fit.std) ** 2)
        (entries["Log-normal fit"],) = axes.plot(x, gaussian / (x * fit.std * np.sqrt(2 * np.pi)))
    parameters = f"μ = {fit.mean:.2f}\nσ = {fit.std:.2f}"  # noqa: RUF001
    axes.text(0.98, 0.98, parameters, transform=axes.transAxes, ha="right", va="top")
    axes.set_xlabel("Uncertainty")
    return entries


def _set_log_percent_axis(axes: Axes, ticks: Sequence[float]) -> None:
    axes.set(yscale="log", ylim=(0.005, 100))
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()


@contextlib.contextmanager
def _open_panels(
    style: FigureStyle,
    paths: Sequence[str],
    matchers: Sequence[str],
    y_label: str,
    legend_title: str,
) -> Iterator[tuple[list[Axes], dict[str, Artist]]]:
    """Yield one titled panel per matcher, and the legend's entries for the caller to fill."""
    column_count = count_columns(style.width_in, len(matchers), _MIN_PANEL_WIDTH_IN)
    height = 1.7 * math.ceil(len(matchers) / column_count) + 0.15
    with style.open_figure(*paths, height_in=height) as figure:
        panels = create_panels(figure, len(matchers), column_count)
        for axes, matcher in zip(panels, matchers, strict=True):
            title = format_matcher_name(matcher)
            axes.set_title(wrap_label(title, (style.width_in - 0.6) / column_count))
        for axes in panels[::column_count]:
            axes.set_ylabel(y_label)
        entries: dict[str, Artist] = {}
        yield panels, entries
        add_legend(figure, entries, title=legend_title, marker_scale=3)
