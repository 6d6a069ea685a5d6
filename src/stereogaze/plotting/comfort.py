"""The plot of a comfort assessment: left view, disparity, defects and parallax histogram."""

import textwrap
from pathlib import Path

import cv2
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from stereogaze.comfort.correction_search import AssessedPair
from stereogaze.comfort.formatting import format_defect, format_display, format_verdict
from stereogaze.comfort.geometry import ViewingGeometry, create_geometry
from stereogaze.comfort.report import ComfortAssessment
from stereogaze.core.display import Display
from stereogaze.core.image_arrays import compute_luminance, convert_to_rgb
from stereogaze.core.text import escape_unprintable
from stereogaze.io.stereo.writing import create_anaglyph
from stereogaze.plotting.page import PAGE_WIDTH_IN
from stereogaze.plotting.style import COLORS, open_figure

_FAR_COLOUR, _NEAR_COLOUR, _ZONE_COLOUR, _DIVERGENCE_COLOUR, _WINDOW_COLOUR = COLORS[:5]
_OBSTRUCTION_COLOUR = COLORS[5]
_SEVERITY_COLOURS = {"marginal": "0.7", "uncomfortable": "black"}

type _Extent = tuple[float, float, float, float]


def plot_assessment(path: Path, name: str, pair: AssessedPair, display: Display) -> None:
    """Save the six panels to `path`, with `name` in the title."""
    views, match, assessment = pair.views, pair.match, pair.assessment
    geometry = create_geometry(display, match.shape, views.pixel_aspect, views.projection)
    aspect = match.shape[0] * views.pixel_aspect[1] / (match.shape[1] * views.pixel_aspect[0])
    extent = (0, 1, aspect, 0)
    left, right = (
        cv2.resize(convert_to_rgb(view), match.disparity.shape[::-1], interpolation=cv2.INTER_AREA)
        for view in (views.left, views.right)
    )
    row_weights = geometry.compute_row_weights(len(match.disparity))[:, None]
    is_assessed = match.confidence_mask & (row_weights > 0)
    disparity = np.where(is_assessed, match.disparity * row_weights, np.nan)
    image_height_in = 3.1 * min(max(aspect, 0.45), 1.2)
    with open_figure(path, size=(PAGE_WIDTH_IN, 3.6 + 2 * image_height_in)) as figure:
        verdict = f"{format_display(assessment).capitalize()}, {format_verdict(assessment)}"
        figure.suptitle(f"{escape_unprintable(name)[:90]}\n{textwrap.fill(verdict, 105)}")
        grid = figure.subplots(3, 2, height_ratios=(image_height_in, image_height_in, 1.6))
        _draw_image(grid[0, 0], left, extent)
        _draw_image(grid[0, 1], create_anaglyph(left, compute_luminance(right)), extent)
        _draw_violations(grid[1, 0], left, disparity, pair, geometry, extent)
        _draw_disparity(grid[1, 1], disparity, assessment, extent)
        titles = (
            *("Left view", "Both views (left is red, right is cyan)"),
            *("Comfort violations", "Disparity (grey is unmatched)"),
        )
        for axes, title in zip(grid[:2].flat, titles, strict=True):
            axes.set_title(title)
            axes.set_axis_off()
        _draw_defects(grid[2, 0], assessment)
        _draw_histogram(grid[2, 1], disparity[is_assessed], geometry, assessment.shift_px)


def _draw_image(axes: Axes, image: np.ndarray, extent: _Extent) -> None:
    # matplotlib would add the alpha channel in float64.
    axes.imshow(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), extent=extent)


def _draw_disparity(
    axes: Axes, disparity: np.ndarray, assessment: ComfortAssessment, extent: _Extent
) -> None:
    mappable = axes.imshow(
        disparity,
        cmap=colormaps["viridis_r"].with_extremes(bad="0.85"),
        vmin=assessment.near_px - 0.5,
        vmax=assessment.far_px + 0.5,
        extent=extent,
        interpolation="nearest",
    )
    axes.figure.colorbar(mappable, cax=axes.inset_axes((1.02, 0, 0.03, 1)), label="Parallax (px)")


def _draw_violations(
    axes: Axes,
    image: np.ndarray,
    disparity: np.ndarray,
    pair: AssessedPair,
    geometry: ViewingGeometry,
    extent: _Extent,
) -> None:
    """Draw `image` in greyscale, with a coloured overlay for each type of violation."""
    zone_near, zone_far = geometry.zone_px
    violations = {
        "Too near": (_NEAR_COLOUR, disparity < zone_near),
        "Too far": (_FAR_COLOUR, disparity > zone_far),
        "Divergent": (_DIVERGENCE_COLOUR, disparity > geometry.divergence_px),
    }
    if geometry.has_window:
        window = pair.measurements.window
        violations["Window violation"] = _WINDOW_COLOUR, window.left.mask | window.right.mask
    if any(defect.name == "obstruction" for defect in pair.assessment.defects):
        violations["Obstruction"] = _OBSTRUCTION_COLOUR, pair.measurements.obstruction.mask
    luminance, levels = convert_to_rgb(compute_luminance(image)), np.arange(256)[:, None, None]
    overlay = cv2.LUT(luminance, np.rint(0.3 * 255 + 0.7 * levels).astype(np.uint8))
    for colour, mask in violations.values():
        table = np.rint(0.25 * levels + 0.75 * 255 * np.array(to_rgb(colour))).astype(np.uint8)
        cv2.copyTo(cv2.LUT(luminance, table), mask.view(np.uint8), overlay)
    _draw_image(axes, overlay, extent)
    handles = [Patch(color=colour, label=label) for label, (colour, _) in violations.items()]
    axes.legend(handles=handles, ncols=3, loc="upper center", bbox_to_anchor=(0.5, 0))


def _draw_defects(axes: Axes, assessment: ComfortAssessment) -> None:
    """List the defects, worst first, each with a marker in the colour of its severity."""
    axes.set_axis_off()
    axes.set_title("Defects" if assessment.defects else "No defects found")
    handles = [
        Patch(color=_SEVERITY_COLOURS[defect.severity], label=format_defect(defect))
        for defect in assessment.defects
    ]
    axes.legend(handles=handles, loc="upper left", handlelength=0.8)


def _draw_histogram(
    axes: Axes, disparity: np.ndarray, geometry: ViewingGeometry, shift: int
) -> None:
    """Draw the parallax histogram before and after `shift`, with the comfort limits."""
    zone_near, zone_far = geometry.zone_px
    low, high = min(zone_near, float(disparity.min())), max(zone_far, float(disparity.max()))
    margin = 0.05 * (high - low)
    low, high = low - margin, high + margin
    edges = np.linspace(low, high, 151)

    def compute_bin_percents(values: np.ndarray) -> np.ndarray:
        return 100 * np.histogram(values, edges)[0] / values.size

    axes.axvspan(
        zone_near, zone_far, color=_ZONE_COLOUR, alpha=0.15, linewidth=0, label="Comfort zone"
    )
    axes.axvline(0, color="0.6", linewidth=0.5)
    axes.stairs(compute_bin_percents(disparity), edges, fill=True, color="0.3")
    if shift:
        shifted_percents = compute_bin_percents(disparity + shift)
        axes.stairs(shifted_percents, edges, color=_ZONE_COLOUR, label=f"Shifted by {shift:+d} px")
    angles = geometry.convert_to_degrees(edges) - geometry.convert_to_degrees(
        geometry.focal_plane_px
    )
    one_degree_limits = np.interp([-1, 1], angles, edges, left=np.nan, right=np.nan)
    for label, limits, colour, linestyle in (
        ("1 degree", one_degree_limits, "black", ":"),
        ("Divergence", [geometry.divergence_px], _DIVERGENCE_COLOUR, "--"),
    ):
        for index, limit in enumerate(x for x in limits if low <= x <= high):
            axes.axvline(limit, color=colour, linestyle=linestyle, label=None if index else label)
    axes.set(xlim=(low, high), ylabel="Matched pixels (%)")
    axes.set_xlabel("Parallax (px); negative is nearer")
    axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
