"""The job that compares the inspected pairs, and tabulates their measurements and problems."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from stereogaze.datasets.signatures import find_copies
from stereogaze.disparity.search_range import (
    SearchRange,
    SearchRangeError,
    check_search_range,
    compute_fraction_outside,
)
from stereogaze.io.arrays import read_records
from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv
from stereogaze.study.discomfort.records import BatchInspection, InspectionFindings, PairInspection
from stereogaze.study.discomfort.swapped_views import classify_scene_view_orders

_MIN_VIEW_CORRELATION = 0.6


def write_inspection_table(
    inspection_paths: Iterable[str],
    signature_paths: Iterable[str],
    table_path: str,
    *,
    scenes: Mapping[str, str],
    verified_ids: Sequence[str],
    search_range: SearchRange | None,
    width_px: int,
    aligns_views: bool,
    bit_depth: int | None,
) -> InspectionFindings:
    """Write a CSV file with a row for each pair, and return the problems of unverified pairs.

    The two lists of paths are in the same order of batches. `scenes` has each pair's scene by
    id. `search_range` is None if no matcher uses it.
    """
    inspections = {**BatchInspection.read(path).pairs for path in inspection_paths}
    arrays = dict(zip(inspections, read_records(*signature_paths), strict=True))
    inspections, verified = dict(sorted(inspections.items())), set(verified_ids)
    unverified = {i: inspection for i, inspection in inspections.items() if i not in verified}
    copies = _find_scene_copies({i: arrays[i]["signature"] for i in unverified}, scenes)
    orders = _classify_view_orders(unverified, {i: arrays[i]["depth_grid"] for i in arrays}, scenes)

    rows, problems, fractions = [], {}, {}
    for pair_id, inspection in inspections.items():
        quantiles, order, copy_id = inspection.quantiles, orders.get(pair_id), copies.get(pair_id)
        fractions[pair_id] = (
            compute_fraction_outside(quantiles, search_range, width_px)
            if quantiles and search_range
            else None
        )
        pair_problems = _list_view_problems(inspection, order)
        if copy_id is not None:
            pair_problems.append(f"same content as {copy_id!r} of the scene {scenes[copy_id]!r}")
        if pair_problems and pair_id not in verified:
            problems[pair_id] = pair_problems
        rows.append(
            {
                "id": pair_id,
                "scene": scenes[pair_id],
                "problems": "; ".join(pair_problems),
                "verified": "yes" if pair_id in verified else "no",
                "view_correlation": _round_value(inspection.view_correlation),
                "view_order": order,
                "order_evidence": _round_value(inspection.order_evidence),
                "vertical_offset_px": _round_value(inspection.vertical_offset_px),
                "aligned": "yes" if aligns_views and inspection.plane else "no",
                "disparity_p01_px": quantiles[len(quantiles) // 100] if quantiles else None,
                "disparity_p99_px": quantiles[-1 - len(quantiles) // 100] if quantiles else None,
                "fraction_outside_range": _round_value(fractions[pair_id]),
                "inferred_bit_depth": bit_depth,
            }
        )
    write_text(table_path, format_csv(list(rows[0]), (list(row.values()) for row in rows)))
    return InspectionFindings(
        problems=problems,
        range_error=_describe_range_error(unverified, search_range, width_px),
        fractions_outside=fractions,
        offset_count=sum(inspection.plane is not None for inspection in inspections.values()),
        aligns_views=aligns_views,
        verified_count=len(verified),
        bit_depth=bit_depth,
    )


def _list_view_problems(inspection: PairInspection, view_order: str | None) -> list[str]:
    correlation = inspection.view_correlation
    if inspection.has_identical_views:
        return ["identical views"]
    if not inspection.quantiles and correlation is not None and correlation < _MIN_VIEW_CORRELATION:
        return [f"mismatched views (correlation {correlation:.2f} at low resolution)"]
    return ["swapped views"] if view_order == "swapped" else []


def _find_scene_copies(
    signatures: Mapping[str, np.ndarray], scenes: Mapping[str, str]
) -> dict[str, str]:
    """Map the id of each pair whose content also has another scene name to the id of a copy."""
    ids, stacked = list(signatures), np.array(list(signatures.values()))
    groups = np.unique([scenes[pair_id] for pair_id in ids], return_inverse=True)[1]
    copies = find_copies(stacked, stacked, (groups, groups))
    return {ids[index]: ids[copy_index] for index, copy_index in copies.items()}


def _classify_view_orders(
    inspections: Mapping[str, PairInspection],
    depth_grids: Mapping[str, np.ndarray],
    scenes: Mapping[str, str],
) -> dict[str, str]:
    """Return each pair's view order. A pair that does not match adds no evidence to its scene."""
    ids_by_scene = defaultdict(list)
    for pair_id, inspection in inspections.items():
        if inspection.quantiles and not inspection.has_identical_views:
            ids_by_scene[scenes[pair_id]].append(pair_id)
    orders = dict.fromkeys(inspections, "undetermined")
    for ids in ids_by_scene.values():
        evidence = np.array([inspections[pair_id].order_evidence for pair_id in ids])
        grids = np.array([depth_grids[pair_id] for pair_id in ids])
        orders |= zip(ids, classify_scene_view_orders(evidence, grids), strict=True)
    return orders


def _describe_range_error(
    inspections: Mapping[str, PairInspection], search_range: SearchRange | None, width_px: int
) -> str | None:
    if search_range is None:
        return None
    try:
        check_search_range(
            {i: pair.quantiles for i, pair in inspections.items()}, search_range, width_px
        )
    except SearchRangeError as error:
        return f"{error}. Set disparity.search_range to {list(error.required_range)}."
    return None


def _round_value(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
