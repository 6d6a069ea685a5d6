"""The distraction table."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from stereogaze.fixation.registry import OBSERVERS
from stereogaze.plotting.tables import MARGIN_HEADING, BestValue, Column, Table
from stereogaze.quality.codecs import CODECS
from stereogaze.stats.intervals import estimate_mean_interval
from stereogaze.study.fixation.model_names import get_model_title
from stereogaze.study.fixation.records import (
    RESEEDED,
    Condition,
    DistractionRow,
    DistractionSummary,
    ImageMeasurements,
    write_json_records,
)


def group_by_condition(
    images: Iterable[ImageMeasurements],
) -> dict[Condition, list[DistractionRow]]:
    """Return each condition's rows, one per image, with the conditions in table order."""
    groups = defaultdict(list)
    for image in images:
        for row in image.rows:
            groups[row.condition].append(row)

    observers = [*OBSERVERS, *(condition.observer for condition in groups)]

    def get_sort_key(condition: Condition) -> tuple[float, ...]:
        observer, tau, codec, quality = condition
        return observers.index(observer), -(tau or 0), [RESEEDED, *CODECS].index(codec), -quality

    return {condition: groups[condition] for condition in sorted(groups, key=get_sort_key)}


def compute_changes(rows: Sequence[DistractionRow], measure: str) -> list[float]:
    """Compute each image's gain of fixations in the regions of `measure`, in percentage points."""
    return [
        100 * (row.distorted_fractions[measure] - row.pristine_fractions[measure]) for row in rows
    ]


def summarize_values(key: str, values: Sequence[float | None]) -> dict[str, Any]:
    """Return the mean as `key` and its margin as `<key>_margin`, with None in place of NaN."""
    pairs = zip((key, f"{key}_margin"), estimate_mean_interval(values), strict=True)
    return {name: None if math.isnan(value) else value for name, value in pairs}


def create_interval_columns(
    key: str, heading: str, number_format: str, best: BestValue | None = None
) -> tuple[Column, Column]:
    """Create the columns of a mean and of its margin."""
    margin_column = Column(f"{key}_margin", MARGIN_HEADING, number_format.lstrip("+"))
    return Column(key, heading, number_format, best), margin_column


def _summarize_condition(
    condition: Condition, rows: Sequence[DistractionRow]
) -> DistractionSummary:
    controls = {
        "another seed": condition.codec == RESEEDED,
        "quality 100": condition.quality == 100,
        "tau 0": condition.tau == 0,
    }
    pristine_percentages = [100 * row.pristine_fractions["ssim"] for row in rows]
    return DistractionSummary(
        observer=condition.observer,
        tau=condition.tau,
        codec=condition.codec,
        quality=condition.quality or None,
        control=", ".join(name for name, applies in controls.items() if applies),
        share_pristine=estimate_mean_interval(pristine_percentages).mean,
        **summarize_values("share_distorted", [100 * r.distorted_fractions["ssim"] for r in rows]),
        **summarize_values("change", compute_changes(rows, "ssim")),
        **summarize_values("change_by_mse", compute_changes(rows, "mse")),
        **summarize_values("change_by_edges", compute_changes(rows, "edges")),
        **summarize_values("distance", [row.distance for row in rows]),
    )


def create_distraction_table(
    images: Sequence[ImageMeasurements], scanpath_count: int, region_fraction: float
) -> Table:
    """Create the table with a row for each observer, tau, codec and quality."""
    rows = [_summarize_condition(*group) for group in group_by_condition(images).items()]
    columns = [
        Column("observer", "Observer", get_display_name=get_model_title),
        Column("tau", "tau", "g"),
        Column("codec", "Codec", get_display_name=lambda name: CODECS.get(name, name)),
        Column("quality", "Quality", "d"),
        Column("control", "Control"),
        Column("share_pristine", "Pristine, %", ".1f"),
        *create_interval_columns("share_distorted", "Distorted, %", ".1f"),
        *create_interval_columns("change", "Change", "+.1f"),
        *create_interval_columns("change_by_mse", "By MSE", "+.1f"),
        *create_interval_columns("change_by_edges", "By edges", "+.1f"),
        *create_interval_columns("distance", "Distance", ".3f"),
    ]
    note = (
        f"The share of simulated fixations, on the pristine and on the distorted image, that fall "
        f"in the {region_fraction:.0%} of patches with the lowest SSIM against the pristine image; "
        "its change in percentage points, also for the patches with the highest squared error and "
        "for those with the most added edges (blocking and ringing); and "
        "the total variation between the two fixation densities (0 to 1). Both images go through "
        "the same model. With another seed the image is unchanged, and the regions are those of "
        f"the lowest quality. Means over {len(images)} images, {scanpath_count} paths on each; ± "
        "is half the 95% confidence interval over images."
    )
    return Table("How compression moves the observers", columns, list(map(vars, rows)), note)


def write_distraction_table(
    images: Sequence[ImageMeasurements],
    table_stem: str | Path,
    summary_path: str,
    *,
    scanpath_count: int,
    region_fraction: float,
) -> None:
    """Write the distraction table, and its rows as `DistractionSummary` records for the plot."""
    table = create_distraction_table(images, scanpath_count, region_fraction)
    table.write(table_stem)
    write_json_records(summary_path, (DistractionSummary(**row) for row in table.rows))
