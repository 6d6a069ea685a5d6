"""Detection and false-alarm rates of the comfort assessment on camera pairs.

Usage: python -m benchmarks.defects DATA [--live PHASE1] [--half tuning]

DATA holds `middlebury/` and `photos/`; PHASE1 is LIVE 3D's phase I. Each scene is assessed for a
television at three horizontal shifts. At one of them, each defect is added at about twice its
uncomfortable limit.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

import cv2
import numpy as np

from benchmarks.defect_scenes import (
    Pair,
    add_finger,
    add_object,
    apply_gains,
    load_scenes,
    parse_scene_arguments,
    shift_pair,
    warp_view,
)
from stereogaze import InputError, assess_comfort, detect_view_order
from stereogaze.comfort.displays import DISPLAYS
from stereogaze.comfort.geometry import create_geometry

_ASYMMETRIES = {"scale_mismatch", "color_mismatch", "sharpness_mismatch", "obstruction"}


def add_defects(pair: Pair, rng: np.random.Generator) -> Iterator[tuple[str, str, Pair]]:
    """Yield the description, expected name and views of each defect, in a random view and sign."""
    height, width = pair[0].shape[:2]
    geometry = create_geometry(DISPLAYS["television"], (height, width))
    index, sign = rng.integers(2), rng.choice([-1, 1])
    view = pair[index]
    offset = sign * 60 / geometry.convert_vertical_to_arcmin(1)
    cast = 1.2 * sign * np.eye(3)[rng.integers(3)]
    for description, name, changed in (
        ("60 arcmin", "vertical_offset", warp_view(view, dy=offset)),
        ("2 degrees", "rotation", warp_view(view, degrees=2 * sign)),
        ("5%", "scale_mismatch", warp_view(view, scale=1.05**sign)),
        ("2 stops", "color_mismatch", apply_gains(view, 2 * sign)),
        ("cast of 1.2 stops", "color_mismatch", apply_gains(view, cast)),
        ("sigma 2 px", "sharpness_mismatch", cv2.GaussianBlur(view, (0, 0), 2 * width / 960)),
        ("sigma 3 px", "sharpness_mismatch", cv2.GaussianBlur(view, (0, 0), 3 * width / 960)),
        ("10%", "obstruction", add_finger(view, rng, 0.1)),
    ):
        yield description, name, (pair[0], changed) if index else (changed, pair[1])
    disparity = math.floor(2.2 * geometry.zone_px[0])
    yield "object of 0.5%", "too_near", add_object(*pair, rng, disparity)


def check_untouched_pair(pair: Pair) -> Iterator[tuple[str, bool]]:
    """Yield the name and the outcome of each check of one untouched pair."""
    assessment = assess_comfort(*pair)
    names = {defect.name for defect in assessment.defects if defect.severity == "uncomfortable"}
    yield "Untouched: not called swapped", assessment.view_order != "swapped"
    yield "Untouched: no uncomfortable asymmetry", not names & _ASYMMETRIES
    yield "Untouched: not undetermined", assessment.grade != "undetermined"
    yield "Swapped: found", detect_view_order(*pair[::-1]) == "swapped"


def check_added_defects(pair: Pair, rng: np.random.Generator) -> Iterator[tuple[str, bool]]:
    """Yield the name and the outcome of each check of the defects added to one pair."""
    for description, name, views in add_defects(pair, rng):
        try:
            result = assess_comfort(*views)
        except InputError:
            yield f"{name}, {description}: named", False
            continue
        severities = {defect.name: defect.severity for defect in result.defects}
        yield f"{name}, {description}: named", name in severities
        yield f"{name}, {description}: uncomfortable", severities.get(name) == "uncomfortable"
        yield "Any defect: not comfortable", result.grade != "comfortable"
        yield "Any defect: not called swapped", result.view_order != "swapped"


def main() -> None:
    """Print the pass count of each check, with the scenes that fail it."""
    args = parse_scene_arguments(__doc__)
    rng = np.random.default_rng(0)
    outcomes = defaultdict(list)
    for index, (scene, pair) in enumerate(load_scenes(args.data, args.live, args.half)):
        stored = assess_comfort(*pair)
        centring = -(stored.near_percent + stored.far_percent) / 200
        pairs = [shift_pair(*pair, shift) for shift in (0, centring, centring + 0.04)]
        checks = [*map(check_untouched_pair, pairs), check_added_defects(pairs[index % 3], rng)]
        for check, passed in itertools.chain(*checks):
            outcomes[check].append((scene, passed))
    for check, results in outcomes.items():
        failures = [scene for scene, passed in results if not passed]
        print(f"{check:<52}{len(results) - len(failures):>4} of {len(results):<5}", *failures)


if __name__ == "__main__":
    main()
