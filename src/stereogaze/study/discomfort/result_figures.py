"""The jobs that draw Figures 5 and 6: predictions against scores, and SROCC against time."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from operator import attrgetter

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from stereogaze.features.registry import PRIOR_MODELS, TRUTH
from stereogaze.plotting.style import (
    COLORS,
    FigureStyle,
    add_legend,
    count_columns,
    create_panels,
    wrap_label,
)
from stereogaze.study.discomfort.display_names import (
    format_feature_set_name,
    format_matcher_name,
    format_target_name,
    get_figure_footer,
)
from stereogaze.study.discomfort.records import ModelKey
from stereogaze.study.discomfort.results import (
    BASELINE_FEATURE_SET,
    FULL_FEATURE_SET,
    STANDALONE_FEATURE_SETS,
    ModelPerformance,
    StudyResults,
)

_MIN_PANEL_WIDTH_IN = 1.6
_MAX_PANEL_HEIGHT_IN = 3.0
_MIN_GROUP_WIDTH_IN = 0.45  # narrower groups have vertical labels
_GROUP_FRACTION = 0.75  # of the distance between two matchers, over which their models spread
_MAX_VECTOR_POINTS = 1000  # a panel with more points is rasterized
_MARKERS = "osD^vP*Xph<>"


def plot_predictions(
    summary_path: str,
    cost_paths: Iterable[str],
    figure_paths: Mapping[str, Sequence[str]],
    *,
    matchers: Sequence[str],
    models: Sequence[ModelKey],
    width_in: float,
) -> None:
    """Write the files that `figure_paths` lists under "figure5" or "figure6"."""
    results = StudyResults.read(summary_path, cost_paths, matchers)
    style = FigureStyle(width_in, get_figure_footer(results.summary.labels))
    draw_functions = {
        "figure5": partial(draw_predictions, results, select_models(results, models)),
        "figure6": partial(draw_srocc_against_time, results),
    }
    for name, paths in figure_paths.items():
        draw_functions[name](style, *paths)


def select_models(results: StudyResults, keys: Sequence[ModelKey]) -> list[ModelPerformance]:
    """Return the models of Figure 5: those in `keys`, or by default at most four.

    The default is the first matcher without and with UM + NSS, the model with the highest mean
    SROCC, and the true disparity.
    """
    if not keys:
        estimated = [model for model in results.models if model.algorithm != TRUTH]
        keys = [
            ModelKey(estimated[0].algorithm, BASELINE_FEATURE_SET),
            ModelKey(estimated[0].algorithm, FULL_FEATURE_SET),
            max(estimated, key=attrgetter("srocc_mean")).key,
            ModelKey(TRUTH, BASELINE_FEATURE_SET),
        ]
    return [model for key in dict.fromkeys(keys) if (model := results.find_model(*key))]


def draw_predictions(
    results: StudyResults, models: Sequence[ModelPerformance], style: FigureStyle, *paths: str
) -> None:
    """Draw Figure 5: each pair's mean prediction against its score, in one panel per model."""
    column_count = count_columns(style.width_in, len(models), _MIN_PANEL_WIDTH_IN)
    panel_width = min((style.width_in - 0.5) / column_count, _MAX_PANEL_HEIGHT_IN)
    titles = [_format_panel_title(model, panel_width) for model in models]
    title_height = 0.14 * max(title.count("\n") + 1 for title in titles)
    height = math.ceil(len(models) / column_count) * (panel_width + title_height + 0.4)
    labels, mos = results.summary.labels, np.array(results.summary.tested_scores.mos)
    predictions = np.array([results.get_predictions(model) for model in models])
    low, high = min(mos.min(), predictions.min()), max(mos.max(), predictions.max())
    margin = 0.05 * (high - low) or 1
    limits = low - margin, high + margin
    with style.open_figure(*paths, height_in=height) as figure:
        panels = create_panels(figure, len(models), column_count)
        for axes, title, predicted in zip(panels, titles, predictions, strict=True):
            axes.plot(limits, limits, color="0.7", linewidth=0.6)
            is_rasterized = len(mos) > _MAX_VECTOR_POINTS
            axes.plot(mos, predicted, ".", alpha=0.7, ms=4, mew=0, rasterized=is_rasterized)
            axes.set(title=title, xlim=limits, ylim=limits)
            axes.set_xlabel(format_target_name(labels).capitalize())
            axes.locator_params(nbins=4)
        for axes in panels[::column_count]:
            axes.set_ylabel(f"Predicted {labels.rated}")


def draw_srocc_against_time(results: StudyResults, style: FigureStyle, *paths: str) -> None:
    """Draw Figure 6: each model's SROCC and its interval, grouped by matcher, fastest first."""
    excluded_sets = (*STANDALONE_FEATURE_SETS, *PRIOR_MODELS)
    models = [model for model in results.models if model.feature_set not in excluded_sets]
    models = models or results.models
    seconds = {name: costs.seconds for name, costs in results.matcher_costs.items()}
    matchers = list(dict.fromkeys(model.algorithm for model in models))
    matchers.sort(key=lambda name: seconds.get(name) or math.inf)
    feature_sets = list(dict.fromkeys(model.feature_set for model in models))
    group_width = (style.width_in - 0.7) / len(matchers)
    with style.open_figure(*paths, height_in=2.8) as figure:
        axes = figure.subplots()
        entries: dict[str, Artist] = {}
        for position, matcher in enumerate(matchers):
            group = [model for model in models if model.algorithm == matcher]
            for index, model in enumerate(group):
                x = position + _GROUP_FRACTION * (index - (len(group) - 1) / 2) / len(feature_sets)
                marker = _draw_model(axes, model, x, feature_sets.index(model.feature_set))
                entries[format_feature_set_name(model.feature_set)] = marker
        if agreement := results.summary.rater_agreement:
            entries["Raters' ceiling"] = axes.axhline(agreement.srocc_mean, color="0.3", ls="--")
        tick_labels = [_format_tick(name, seconds.get(name), group_width) for name in matchers]
        rotation = 90 if group_width < _MIN_GROUP_WIDTH_IN else 0
        axes.set_xticks(range(len(matchers)), tick_labels, rotation=rotation)
        axes.set_xticks(np.arange(len(matchers) - 1) + 0.5, minor=True)
        axes.tick_params(axis="x", which="both", length=0)
        axes.grid(axis="x", which="minor", color="0.85")
        axes.grid(axis="y", color="0.92")
        axes.set(
            xlim=(-0.5, len(matchers) - 0.5),
            xlabel="Matcher, and its processor time per pair",
            ylabel=f"SROCC with {format_target_name(results.summary.labels)}",
        )
        add_legend(
            figure, entries, title="Markers: mean SROCC. Bars: pooled SROCC, with its 95% CI."
        )


def _format_panel_title(model: ModelPerformance, width_in: float) -> str:
    lines = (
        format_matcher_name(model.algorithm),
        format_feature_set_name(model.feature_set),
        f"Mean SROCC {model.srocc_mean:.4f}",
    )
    return "\n".join(wrap_label(line, max(width_in, _MIN_PANEL_WIDTH_IN)) for line in lines)


def _format_tick(matcher: str, seconds: float | None, width_in: float) -> str:
    name = wrap_label(format_matcher_name(matcher), max(width_in, 0.65))
    if not seconds:
        return name
    return f"{name}\n{seconds:.1f} s" if seconds >= 0.9995 else f"{name}\n{1000 * seconds:.3g} ms"


def _draw_model(axes: Axes, model: ModelPerformance, x: float, style_index: int) -> Artist:
    """Draw the pooled SROCC with its interval, and return the marker of the mean SROCC."""
    color, marker = COLORS[style_index % len(COLORS)], _MARKERS[style_index % len(_MARKERS)]
    axes.vlines(x, model.srocc_low, model.srocc_high, color=color, linewidth=0.9)
    axes.plot(x, model.srocc_pooled, "_", color=color, markersize=5, markeredgewidth=0.7)
    return axes.plot(x, model.srocc_mean, marker, color=color, markersize=3.5)[0]
