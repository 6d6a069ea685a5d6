"""Detection of swapped views, from the evidence of all pairs of a scene."""

import numpy as np

from stereogaze.defects.view_order import classify_view_order

_MIN_DEPTH_CORRELATION = 0.8
_MIN_DEPTH_STD_PX = 0.5
_MIN_SHARED_CELLS = 24
_MAX_GROUP_COUNT = 10


def classify_scene_view_orders(evidence: np.ndarray, depth_grids: np.ndarray) -> list[str]:
    """Return `correct`, `swapped` or `undetermined` for each pair of one scene.

    Swapping negates the disparities. So pairs are grouped by their depth, and a group with
    inverted members is pooled on its own, lest a few swapped pairs cancel against the others.
    """
    orders = np.full(len(evidence), classify_view_order(float(evidence.mean())), object)
    remaining = np.argsort(np.isnan(depth_grids).sum(axis=(1, 2)), kind="stable")
    for _ in range(_MAX_GROUP_COUNT):
        if len(remaining) < 2:
            break
        reference = depth_grids[remaining[0]]
        signs = np.array([1, *(_compare_depth(depth_grids[i], reference) for i in remaining[1:])])
        if (signs < 0).any():
            group = remaining[signs != 0]
            orders[group] = _classify_mixed_group(evidence[group], signs[signs != 0])
        remaining = remaining[signs == 0]
    return orders.tolist()


def _classify_mixed_group(evidence: np.ndarray, signs: np.ndarray) -> list[str]:
    """Classify pairs of one depth, of which either those with sign 1 or with -1 are swapped."""
    pooled = float(np.mean(signs * evidence))
    if classify_view_order(pooled) != "undetermined":
        return [classify_view_order(sign * pooled) for sign in signs]
    majority_sign = np.sign(signs.sum()) or np.sign(pooled) or 1
    return ["undetermined" if sign == majority_sign else "swapped" for sign in signs]


def _compare_depth(grid: np.ndarray, reference: np.ndarray) -> int:
    """Return 1 if two grids show the same depth, -1 if one is inverted, and 0 if unknown."""
    is_shared = np.isfinite(grid) & np.isfinite(reference)
    first, second = grid[is_shared], reference[is_shared]
    if len(first) < _MIN_SHARED_CELLS or min(first.std(), second.std()) < _MIN_DEPTH_STD_PX:
        return 0
    correlation = np.corrcoef(first, second)[0, 1]
    return int(np.sign(correlation)) if abs(correlation) >= _MIN_DEPTH_CORRELATION else 0
