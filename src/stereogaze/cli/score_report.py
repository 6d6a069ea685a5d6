"""The report, plot and corrected copy of one stereo photograph."""

from dataclasses import replace
from pathlib import Path

from stereogaze.cli.score_options import ScoreOptions
from stereogaze.comfort.correction_search import (
    AssessedPair,
    NoImprovementError,
    assess_views,
    find_correction,
)
from stereogaze.comfort.diagnosis import ANAGLYPH_DIAGNOSIS, is_anaglyph
from stereogaze.comfort.formatting import describe_correction
from stereogaze.comfort.geometry import create_geometry
from stereogaze.comfort.parallax import classify_parallax
from stereogaze.comfort.score_report import ScoreReport
from stereogaze.comfort.sources import Source, read_source
from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.io.atomic import find_available_path
from stereogaze.io.stereo.containers import StereoViews, pack_views
from stereogaze.io.stereo.layouts import LAYOUTS, PLANAR
from stereogaze.io.stereo.writing import StereoWriter, create_writer
lazy from stereogaze.plotting.comfort import plot_assessment
lazy from stereogaze.prediction.model import Model


def score_source(source: Source, options: ScoreOptions) -> ScoreReport:
    """Assess `source`, and write the plot and corrected pair if `options` request them."""
    views = read_source(source, options.layout)
    views = replace(views, projection=options.projection or views.projection)
    display = options.get_display(views.projection)
    try:
        pair = assess_views(views, display)
    except InputError as error:
        if views.layout in LAYOUTS and is_anaglyph(
            pack_views(views.left, views.right, views.layout)
        ):
            raise InputError(f"{source} {ANAGLYPH_DIAGNOSIS}") from None
        layout_note = "" if source.right_path else f", read as {views.layout}"
        raise InputError(f"{source}{layout_note}: not a stereo pair: {error}") from None
    report = ScoreReport(
        file=str(source.path),
        right_file=str(source.right_path) if source.right_path else None,
        layout=views.layout,
        **vars(pair.assessment),
        bit_depth=views.bit_depth,
        stored_shift_px=views.stored_shift_px,
        verdict_at_stored_shift=_classify_stored_shift(pair, display),
    )
    if options.model:
        report = _add_model_score(report, options.model, views, display)
    if options.plot_directory:
        path = find_available_path(options.plot_directory, source.path.stem, ".comfort.png")
        plot_assessment(path, source.path.name, pair, display)
        report = replace(report, plot=str(path))
    if options.fix_directory:
        writer = create_writer(options.fix_format, source.path, views.layout)
        report = _add_correction(report, pair, display, writer, options.fix_directory)
    return report


def _classify_stored_shift(pair: AssessedPair, display: Display) -> str | None:
    """Return the parallax verdict in a viewer that applies the stored shift and crops the views."""
    views, assessment = pair.views, pair.assessment
    if (shift := views.stored_shift_px) is None:
        return None
    if assessment.grade == "undetermined":
        return assessment.grade
    cropped_shape = assessment.height_px, max(1, assessment.width_px - abs(shift))
    zone = create_geometry(display, cropped_shape, views.pixel_aspect, views.projection).zone_px
    return classify_parallax(
        assessment.nearest_object_px + shift, assessment.farthest_object_px + shift, zone
    )


def _add_model_score(
    report: ScoreReport, model: Model, views: StereoViews, display: Display
) -> ScoreReport:
    """Return `report` with the model's score, or with the reason why the model does not apply."""
    report = add_model_fields(report, model)
    try:
        score = compute_model_score(model, display, views)
    except InputError as error:
        return replace(report, model_note=str(error))
    return replace(report, model_score=round(score, 3), model_note=model.label_note)


def add_model_fields[T: ScoreReport](report: T, model: Model) -> T:
    """Return `report` with the fields that describe `model`."""
    return replace(
        report,
        model=model.name,
        model_labels=model.labels,
        model_rated=model.rated,
        model_higher_is_better=model.higher_is_better,
    )


def compute_model_score(model: Model, display: Display, views: StereoViews) -> float:
    """Score `views` with square pixels. Raises `InputError` if the model does not apply."""
    if views.projection != PLANAR:
        raise InputError(f"a model scores planar views; got {views.projection}")
    left, right = map(views.resample_to_square_pixels, (views.left, views.right))
    return model.score(left, right, display)


def _add_correction(
    report: ScoreReport, pair: AssessedPair, display: Display, writer: StereoWriter, directory: Path
) -> ScoreReport:
    """Write the corrected pair and add it to `report`, or add the reason why none is written."""
    try:
        result = find_correction(pair, display, writer.transcode)
    except NoImprovementError as error:
        return replace(report, fixed_note=str(error))
    views = result.correction.apply(pair.views) if writer.is_jpeg else result.output.views
    path, *right_paths = writer.write(directory, Path(report.file).stem, views)
    return replace(
        report,
        fixed=str(path),
        fixed_right_file=str(right_paths[0]) if right_paths else None,
        fixed_shift_px=result.correction.shift_px,
        fixed_grade=result.output.assessment.grade,
        fixed_outside_percent=result.output.assessment.outside_percent,
        fixed_note=describe_correction(result.correction),
    )
