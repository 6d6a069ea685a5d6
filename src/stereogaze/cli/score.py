"""Assess the viewing comfort of stereo photographs and videos on a display.

Reads MPO, JPS, spatial HEIC, VR180, side-by-side and top-bottom images; MP4, MOV, MKV and WebM
videos; pairs of files; and directories of these. Parallax is x_right - x_left: negative is in
front of the screen.
"""

import argparse
import contextlib
import logging
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from stereogaze.cli.score_options import FIX_FORMATS, ScoreOptions, create_options
from stereogaze.comfort.displays import DISPLAYS
from stereogaze.comfort.report import GRADES
from stereogaze.core.errors import InputError
from stereogaze.core.text import escape_unprintable
from stereogaze.io.stereo.layouts import LAYOUTS, PROJECTIONS
lazy from stereogaze.cli.precompile import precompile_score_kernels
lazy from stereogaze.cli.score_output import ReportPrinter
lazy from stereogaze.cli.score_report import score_source
lazy from stereogaze.cli.score_video import score_video
lazy from stereogaze.comfort.sources import Source, find_sources
lazy from stereogaze.comfort.video.report import FrameAssessment, VideoReport
lazy from stereogaze.io.row_writer import RowWriter, open_row_writer

_logger = logging.getLogger(__name__)


class _NoVideoError(Exception):
    """Raised to discard the table of `--frames`."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add = parser.add_argument_group("input").add_argument
    add("photos", nargs="*", metavar="PHOTO", help="a stereo photograph or video, or a directory")
    add("--left", type=Path, metavar="PATH", help="the left view, or a directory of them")
    add("--right", type=Path, metavar="PATH", help="the right view, or a directory of them")
    add("--layout", help=f"the arrangement of both views in one image: {', '.join(LAYOUTS)}")
    add("--projection", choices=PROJECTIONS, help="default: from the metadata, or planar")
    add("--start", metavar="TIME", help="assess a video from this time: seconds or H:MM:SS")
    add("--end", metavar="TIME", help="assess a video up to this time")
    add("--model", type=Path, metavar="FILE", help="add the score of this trained model")
    add("--trust-model", action="store_true", help="allow the model to run the code that it names")
    add = parser.add_argument_group("display").add_argument
    add(
        "--display",
        choices=DISPLAYS,
        help="default: television or the model's display; headset for a panorama",
    )
    add("--width", "--width-m", type=float, metavar="METRES", help="the screen width")
    add("--distance", "--distance-m", type=float, metavar="METRES", help="the viewing distance")
    output_group = parser.add_argument_group("output")
    add = output_group.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print a JSON list with one object per input")
    add("--csv", action="store_true", help="print one CSV row per input")
    add = output_group.add_argument
    add("--frames", type=Path, metavar="FILE", help="write a row per video frame: .csv or .parquet")
    add("--plot", type=Path, metavar="DIR", help="write a plot of each assessment to DIR")
    add("--fix", type=Path, metavar="DIR", help="write each pair that a correction improves to DIR")
    add("--fix-format", choices=FIX_FORMATS, help="the format of --fix; default: side-by-side PNG")
    add(
        "--fail-on",
        choices=("marginal", "uncomfortable"),
        help="exit with status 1 if any grade is this or worse",
    )


def run_command(args: argparse.Namespace) -> int:
    """Score every input. Return exit status 1 if any is rejected, damaged or fails `--fail-on`."""
    if bool(args.left) != bool(args.right):
        raise InputError("--left and --right must be used together")
    if not (args.photos or args.left):
        raise InputError("no input: pass a photograph, a directory, or --left and --right")
    options = create_options(args)
    for directory in filter(None, (options.plot_directory, options.fix_directory)):
        directory.mkdir(parents=True, exist_ok=True)
    sources = find_sources(args.photos, args.left, args.right)
    has_video = any(source.is_video for source in sources)
    if not has_video and (args.frames or args.start or args.end):
        raise InputError("--frames, --start and --end apply to videos, and no input is a video")
    if has_video and args.fix_format not in (None, "source"):
        raise InputError(f"--fix keeps a video's format; got --fix-format {args.fix_format}")

    precompile_score_kernels()
    is_batch = len(sources) > 1 or sources[0].from_directory
    printer = ReportPrinter("json" if args.json else "csv" if args.csv else "text", is_batch)
    try:
        with _open_frame_table(args.frames, printer) as write_row:
            is_complete = _score_sources(sources, options, printer, write_row)
    except KeyboardInterrupt:
        printer.finish(len(sources))
        raise
    printer.finish(len(sources))
    failing_grades = GRADES[GRADES.index(args.fail_on) :] if args.fail_on else ()
    failure_count = sum(report.grade in failing_grades for report in printer.reports)
    if failure_count:
        _logger.warning("--fail-on %s: %d of %d fail", args.fail_on, failure_count, len(sources))
    return int(bool(failure_count) or not is_complete)


@contextlib.contextmanager
def _open_frame_table(path: Path | None, printer: ReportPrinter) -> Iterator[RowWriter | None]:
    """Yield the writer of `--frames`. An existing file is kept unless a video was scored."""
    if path is None:
        yield None
        return
    columns = {"file": str, **{field.name: field.type for field in fields(FrameAssessment)}}
    with contextlib.suppress(_NoVideoError), open_row_writer(path, columns) as write_row:
        yield write_row
        if not any(isinstance(report, VideoReport) for report in printer.reports):
            raise _NoVideoError


def _score_sources(
    sources: list[Source],
    options: ScoreOptions,
    printer: ReportPrinter,
    write_row: RowWriter | None,
) -> bool:
    """Pass each report to `printer`. Return whether no source is rejected or damaged."""
    is_intact = True
    for number, source in enumerate(sources, 1):
        if printer.is_batch:
            _logger.info("[%d/%d] %s", number, len(sources), escape_unprintable(source))
        try:
            report = (
                score_video(source, options, write_row)
                if source.is_video
                else score_source(source, options)
            )
        except (InputError, OSError) as error:
            _logger.error("%s", escape_unprintable(error))
            printer.rejected_names.append(str(source))
            continue
        printer.add_report(report)
        if damage := getattr(report, "damage", None):
            _logger.error("%s", escape_unprintable(damage))
            is_intact = False
    return is_intact and not printer.rejected_names
