"""The depth chart of a video: parallax over time, cuts, defects and each shot's worst frame."""

import io
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from PIL import Image

from stereogaze.comfort.formatting import format_display, format_verdict, rank_severity
from stereogaze.comfort.geometry import ViewingGeometry
from stereogaze.comfort.video.report import STEREO, ShotAssessment
from stereogaze.comfort.video.shots import Shot
from stereogaze.core.text import escape_unprintable
from stereogaze.io.video.files import format_time
from stereogaze.plotting.style import COLORS, PAGE_WIDTH_IN, open_figure

_FAR_COLOUR, _NEAR_COLOUR, _ZONE_COLOUR = COLORS[:3]
_SEVERITY_COLOURS = {"marginal": "0.7", "uncomfortable": "black"}
_COLUMN_COUNT, _MAX_THUMBNAIL_COUNT = 6, 48
_MAX_LABEL_COUNT = 30


def plot_timeline(
    path: Path, name: str, shots: Sequence[Shot], series: np.ndarray, geometry: ViewingGeometry
) -> None:
    """Save the chart. `series` has a row per frame: seconds, near, far and attended degrees."""
    assessments = [shot.assessment for shot in shots]
    ranking = sorted(range(len(shots)), key=lambda i: rank_severity(assessments[i]), reverse=True)
    indices = sorted(ranking[:_MAX_THUMBNAIL_COUNT])
    names = sorted({defect.name for shot in assessments for defect in shot.defects})
    row_count = math.ceil(len(indices) / _COLUMN_COUNT)
    column_count = min(_COLUMN_COUNT, len(indices))
    heights_in = 3.3 + 0.17 * len(names), 1.15 * row_count + 0.25
    with open_figure(path, size=(PAGE_WIDTH_IN, sum(heights_in) + 0.4)) as figure:
        worst = assessments[ranking[0]]
        verdict = f"{format_display(worst).capitalize()}, {format_verdict(worst)}"
        figure.suptitle(f"{escape_unprintable(name)[:90]}\n{textwrap.fill(verdict, 105)}")
        chart, gallery = figure.subfigures(2, height_ratios=heights_in)
        depth_axes, defect_axes = chart.subplots(
            2, sharex=True, height_ratios=(2.3, 0.17 * max(1, len(names)))
        )
        _draw_parallax(depth_axes, assessments, series, geometry)
        _draw_defects(defect_axes, assessments, names)
        subset = f"the {len(indices)} worst shots" if len(indices) < len(shots) else "each shot"
        gallery.suptitle(f"Worst frame of {subset}", fontsize=8)
        grid = gallery.subplots(row_count, column_count, squeeze=False)
        for axes in grid.flat:
            axes.set_axis_off()
        for axes, index in zip(grid.flat, indices, strict=False):
            shot = assessments[index]
            axes.imshow(Image.open(io.BytesIO(shots[index].thumbnail)))
            label = shot.grade if shot.content == STEREO or shot.defects else shot.content
            axes.set_title(f"{index}: {label}\n{format_time(shot.worst_time_s)}", fontsize=7)


def _draw_parallax(
    axes: Axes, shots: Sequence[ShotAssessment], series: np.ndarray, geometry: ViewingGeometry
) -> None:
    zone = geometry.convert_to_degrees(np.array(geometry.zone_px))
    axes.axhspan(*zone, color=_ZONE_COLOUR, alpha=0.15, linewidth=0, label="Comfort zone")
    axes.axhline(0, color="0.6", linewidth=0.5)
    cut_rows = [shot.start_frame - shots[0].start_frame for shot in shots[1:]]
    times, near, far, attended = np.insert(series, cut_rows, np.nan, axis=0).T
    axes.fill_between(times, near, far, color="0.5", alpha=0.25, linewidth=0)
    axes.plot(times, far, color=_FAR_COLOUR, label="Farthest")
    axes.plot(times, attended, color="0.2", linewidth=0.7, label="Attended")
    axes.plot(times, near, color=_NEAR_COLOUR, label="Nearest")
    measured = [shot for shot in shots if shot.matched_percent]
    axes.hlines(
        [shot.near_deg for shot in measured] + [shot.far_deg for shot in measured],
        [shot.start_s for shot in measured] * 2,
        [shot.end_s for shot in measured] * 2,
        "0.4",
        "--",
        label="Shot's range",
        linewidth=0.6,
    )
    cut_times = [shot.start_s for shot in shots[1:]]
    transform = axes.get_xaxis_transform()
    axes.vlines(cut_times, 0, 1, "0.3", ":", label="Cut", linewidth=0.7, transform=transform)
    for index, shot in enumerate(shots if len(shots) <= _MAX_LABEL_COUNT else ()):
        middle_s = (shot.start_s + shot.end_s) / 2
        axes.text(middle_s, 0.99, str(index), transform=transform, ha="center", va="top", size=7)
    axes.margins(y=0.1)
    axes.set(xlim=(shots[0].start_s, shots[-1].end_s), ylabel="Parallax (deg); negative is nearer")
    axes.legend(ncols=6, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1)


def _draw_defects(axes: Axes, shots: Sequence[ShotAssessment], names: list[str]) -> None:
    """Draw a row per defect: a bar over each shot that has it, or a marker at a jump's cut."""
    for shot in shots:
        for defect in shot.defects:
            row, colour = names.index(defect.name), _SEVERITY_COLOURS[defect.severity]
            if defect.name == "depth_jump":
                axes.plot(shot.start_s, row, "D", color=colour, markersize=4)
            else:
                axes.barh(row, shot.end_s - shot.start_s, 0.6, shot.start_s, color=colour)
    labels = names or ["no defects"]
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel="Time (s)")
    if names:
        handles = [Patch(color=colour, label=label) for label, colour in _SEVERITY_COLOURS.items()]
        axes.get_figure(root=False).legend(handles=handles, ncols=2, loc="lower right")
