"""The shared style and layout of figures, and their output files."""

import contextlib
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.figure import Figure
lazy from fontTools import subset

from stereogaze.io.atomic import open_atomic
from stereogaze.plotting.page import PAGE_WIDTH_IN

MIN_FONT_SIZE_PT = 7
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
"""Okabe and Ito's palette, which remains distinguishable with color vision deficiency."""

_DPI = 200
_FOOTNOTE_CHARACTERS_PER_INCH = 17
_FOOTNOTE_LINE_HEIGHT_IN = 0.13
_LABEL_CHARACTERS_PER_INCH = 14
_RC_PARAMS = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 9,
    "figure.labelsize": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": mpl.cycler(color=COLORS),
    "lines.linewidth": 1.1,
    "text.parse_math": False,  # names that contain $ are drawn literally
    "axes.formatter.use_mathtext": False,
    "pdf.fonttype": 42,
    "savefig.dpi": _DPI,
    "axes.titley": 1.0,  # automatic placement would measure all tick labels again in each pass
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}


@contextlib.contextmanager
def open_figure(*paths: str | Path, size: tuple[float, float]) -> Iterator[Figure]:
    """Yield a figure of `size` inches, and on exit save it to each PNG or PDF file in `paths`.

    Mathtext is disabled, so a logarithmic axis requires `set_plain_ticks`.
    """
    with mpl.rc_context(_RC_PARAMS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        # With a layout engine, `savefig` would draw the figure twice for each file.
        figure.set_dpi(_DPI)
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        for path in paths:
            file_format = Path(path).suffix[1:].lower()
            with open_atomic(path) as file:
                if file_format == "pdf":
                    with _omit_font_layout_tables():  # without a date, the file is reproducible
                        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
                else:
                    # Half the time of the default level, for 4% more bytes.
                    figure.savefig(file, format=file_format, pil_kwargs={"compress_level": 3})


@contextlib.contextmanager
def _omit_font_layout_tables() -> Iterator[None]:
    """Drop the tables that only position glyphs, which a PDF does itself, from embedded fonts.

    Parsing them takes most of the time of subsetting, and matplotlib has no option for it.
    """
    options_class = subset.Options

    def create_options(**arguments: object) -> subset.Options:
        options = options_class(**arguments)
        options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "kern"]
        return options

    subset.Options = create_options
    try:
        yield
    finally:
        subset.Options = options_class


@dataclass(frozen=True)
class FigureStyle:
    """The width of a study's figures in inches, and the text below each, which may be empty."""

    width_in: float = PAGE_WIDTH_IN
    footer: str = ""

    @contextlib.contextmanager
    def open_figure(self, *paths: str | Path, height_in: float) -> Iterator[Figure]:
        """Call `open_figure`, and add the footer below `height_in`."""
        lines = textwrap.wrap(self.footer, int(_FOOTNOTE_CHARACTERS_PER_INCH * self.width_in))
        size = self.width_in, height_in + _FOOTNOTE_LINE_HEIGHT_IN * len(lines)
        with open_figure(*paths, size=size) as figure:
            if lines:
                text = "\n".join(lines)
                figure.supxlabel(text, x=0.01, ha="left", size=MIN_FONT_SIZE_PT, color="0.3")
            yield figure


def set_plain_ticks(axis: mpl.axis.Axis) -> None:
    """Label a logarithmic axis as 0.01, 0.1, 1."""
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def create_panels(figure: Figure, panel_count: int, column_count: int = 3) -> list[mpl.axes.Axes]:
    """Create `panel_count` axes in rows of `column_count`, with a shared y-axis."""
    row_count = math.ceil(panel_count / column_count)
    grid = figure.subplots(row_count, min(panel_count, column_count), sharey=True, squeeze=False)
    for unused_axes in grid.flat[panel_count:]:
        unused_axes.remove()
    return list(grid.flat[:panel_count])


def count_columns(width_in: float, panel_count: int, min_panel_width_in: float) -> int:
    """Return the number of columns that distributes `panel_count` panels evenly over rows."""
    row_count = math.ceil(panel_count / max(1, int(width_in / min_panel_width_in)))
    return math.ceil(panel_count / row_count)


def wrap_label(text: str, width_in: float) -> str:
    """Break `text` into lines that fit `width_in`."""
    return textwrap.fill(text, max(4, int(_LABEL_CHARACTERS_PER_INCH * width_in)))


def add_legend(
    figure: Figure, entries: Mapping[str, Artist], *, title: str = "", marker_scale: float = 1
) -> None:
    """Add a legend above the panels in as many columns as fit, and heighten `figure` for it."""
    width = figure.get_figwidth()
    labels = [wrap_label(label, width - 0.6) for label in entries]
    label_length = max(len(line) for label in labels for line in label.splitlines())
    entry_width = 0.4 + label_length / _FOOTNOTE_CHARACTERS_PER_INCH
    legend = figure.legend(
        entries.values(),
        labels,
        loc="outside upper center",
        ncols=count_columns(width, len(labels), entry_width),
        title=wrap_label(title, width - 0.2),
        markerscale=marker_scale,
        handlelength=1.5,
        columnspacing=1,
    )
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)
