"""Count the false alarms and the misses of the check for screen coordinates.

Usage: python benchmarks/screen_check.py FIXATIONS IMAGE_DIRECTORY
"""

import argparse
import random

from stereogaze.core.errors import InputError
from stereogaze.datasets.eye_tracking.options import Placement
from stereogaze.datasets.eye_tracking.placement import place_image
from stereogaze.datasets.eye_tracking.reader import read_recordings
from stereogaze.datasets.eye_tracking.records import Recordings, Size
from stereogaze.datasets.eye_tracking.validation import Position, validate_positions

SUBSET_COUNT = 40
SCREENS: list[tuple[Size | None, Placement]] = [
    (None, "centre"),
    ((1024, 768), "centre"),
    ((1280, 1024), "centre"),
    ((1920, 1080), "centre"),
    ((1280, 1024), "fit"),
    ((1920, 1080), "fit"),
]


def check_subset(
    recordings: Recordings, names: list[str], screen: Size | None, placement: Placement
) -> str:
    """Return the error for the fixations on `names` in pixels of `screen`, or "" if they pass."""
    positions = []
    for name in names:
        size = recordings.sizes[name]
        left, top, width, height = place_image(size, screen, placement)
        assumed = place_image(size, None, "centre")
        positions += [
            Position(left + x * width / size[0], top + y * height / size[1], name, size, assumed)
            for scanpath in recordings.paths[name]
            for x, y in scanpath
        ]
    try:
        validate_positions(positions, requires_screen=False)
    except InputError as error:
        return str(error)
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fixations")
    parser.add_argument("image_directory")
    args = parser.parse_args()
    recordings, rng = read_recordings(args.fixations, args.image_directory), random.Random(0)
    subsets = [rng.sample(list(recordings.paths), 10) for _ in range(SUBSET_COUNT)]
    print(f"Of {SUBSET_COUNT} random sets of 10 images:")
    for screen, placement in SCREENS:
        errors = [check_subset(recordings, names, screen, placement) for names in subsets]
        named_count = sum("{} x {}".format(*screen) in error for error in errors) if screen else 0
        frame = f"{screen} {placement}" if screen else "image pixels"
        print(f"{frame}: {sum(map(bool, errors))} stop, {named_count} name the screen")


if __name__ == "__main__":
    main()
