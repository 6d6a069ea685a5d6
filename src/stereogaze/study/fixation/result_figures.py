"""The plots of distraction and of the scores against people."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from stereogaze.fixation.metrics.names import CEILING
from stereogaze.plotting.style import COLORS, create_panels, open_figure
from stereogaze.quality.codecs import CODECS
from stereogaze.study.fixation.model_names import get_model_title
from stereogaze.study.fixation.records import RESEEDED, DistractionSummary, HumanScores

_MAX_OBSERVER_COLUMNS = 5


def plot_distraction(
    rows: Sequence[DistractionSummary], paths: Sequence[str], *, width_in: float
) -> None:
    """Plot the distraction table, with a column for each observer."""
    measures = {
        "change": "Fixations gained by the regions\nof lowest SSIM (points)",
        "change_by_edges": "Fixations gained by the regions\nwith most added edges (points)",
        "distance": "Distance between the\nfixation densities",
    }
    observers = list(dict.fromkeys(row.observer for row in rows))
    block_count = math.ceil(len(observers) / _MAX_OBSERVER_COLUMNS)
    column_count = math.ceil(len(observers) / block_count)
    with open_figure(*paths, size=(width_in, 0.4 + 6 * block_count)) as figure:
        grid = figure.subplots(3 * block_count, column_count, sharex=True, sharey="row")
        for first_axes, label in zip(grid[:, 0], itertools.cycle(measures.values())):
            first_axes.set_ylabel(label)
        columns = [column for block in np.split(grid, block_count) for column in block.T]
        for column, observer in zip(columns, observers, strict=False):
            for axes, key in zip(column, measures, strict=True):
                _draw_quality_series(axes, [row for row in rows if row.observer == observer], key)
            column[0].set_title(get_model_title(observer))
            for axes in column[:2]:
                axes.axhline(0, color="black", linewidth=0.5)
            column[2].set_xlabel("Quality")
            column[2].tick_params(labelbottom=True)
        for axes in itertools.chain(*columns[len(observers) :]):
            axes.set_axis_off()
        for axes in grid[2::3, 0]:
            axes.set_ylim(bottom=0)
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _draw_quality_series(axes: Axes, rows: Sequence[DistractionSummary], key: str) -> None:
    qualities = sorted({row.quality for row in rows if row.quality}, reverse=True)
    axes.set_xticks(range(len(qualities)), map(str, qualities))
    series = dict.fromkeys((row.codec, row.tau) for row in rows if row.codec != RESEEDED)
    for index, (codec, tau) in enumerate(series):
        points = [row for row in rows if (row.codec, row.tau) == (codec, tau)]
        axes.errorbar(
            np.arange(len(points)) + 0.09 * (index - (len(series) - 1) / 2),
            [getattr(row, key) for row in points],
            np.array([getattr(row, f"{key}_margin") for row in points], float),
            color=COLORS[list(CODECS).index(codec)],
            label=CODECS[codec] + (f", tau = {tau:g}" if tau is not None else ""),
            markersize=3,
            elinewidth=0.6,
            **({"fmt": "o:", "markerfacecolor": "white"} if tau == 0 else {"fmt": "o-"}),
        )
    control, *tau_0_rows = (row for row in rows if row.codec == RESEEDED)
    mean, margin = getattr(control, key), getattr(control, f"{key}_margin") or 0
    axes.axhspan(mean - margin, mean + margin, color="0.82", zorder=0, label="Another seed")
    for row in tau_0_rows:
        axes.axhline(
            getattr(row, key), color="0.5", linestyle=":", zorder=0, label="Another seed, tau = 0"
        )


def plot_saccade_lengths(scores: HumanScores, paths: Sequence[str], *, width_in: float) -> None:
    """Plot each model's distribution of saccade length over that of people."""
    histograms, edges = scores.saccade_histograms, scores.bin_edges_deg
    models = [model for model in histograms if model != CEILING]
    with open_figure(*paths, size=(width_in, 0.3 + 1.5 * math.ceil(len(models) / 4))) as figure:
        panels = create_panels(figure, len(models), 4)
        for axes, model in zip(panels, models, strict=True):
            axes.stairs(histograms[CEILING], edges, fill=True, color="0.8", label="People")
            axes.stairs(histograms[model], edges, color=COLORS[0], linewidth=1.1, label="Model")
            axes.set_title(get_model_title(model))
        panels[0].legend()
        figure.supxlabel("Saccade length (degrees)")
        figure.supylabel("Share of saccades")
