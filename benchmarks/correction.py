"""Whether `score --fix` is ever worse than its input, by scoring the files that it writes.

Usage: python -m benchmarks.correction DATA [--live PHASE1] [--half tuning]

DATA holds `middlebury/` and `photos/`; PHASE1 is LIVE 3D's phase I. Each scene is saved as a JPEG
untouched and with five faults, and is corrected into a PNG or a JPEG, chosen at random.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.defect_scenes import (
    Pair,
    add_object,
    apply_gains,
    load_scenes,
    parse_scene_arguments,
    warp_view,
)
from stereogaze.cli.score_options import ScoreOptions
from stereogaze.cli.score_report import score_source
from stereogaze.comfort.displays import DISPLAYS
from stereogaze.comfort.report import GRADES
from stereogaze.comfort.sources import Source
from stereogaze.core.errors import InputError

_COLUMNS = ("scored", "written", "better grade", "worse grade", "more outside")


def generate_cases(pair: Pair, rng: np.random.Generator) -> Iterator[tuple[str, str, Pair]]:
    """Yield the description, display and views of each case."""
    left, right = pair
    sign = int(rng.choice([-1, 1]))
    misaligned = warp_view(right, 2 * sign, 1.05**sign, 0.03 * len(right))
    yield "Untouched", "television", pair
    yield "Untouched, for a cinema", "cinema", pair
    yield "Swapped", "television", (right, left)
    yield "Offset, rotated and scaled", "television", (left, misaligned)
    yield "Dark and tinted", "television", (left, apply_gains(right, np.array([-1.4, -2, -2.6])))
    yield "Near object", "television", add_object(*pair, rng, round(-0.16 * left.shape[1]))


def check_correction(views: Pair, display: str, fix_format: str) -> Counter[str]:
    """Correct `views`, score the output file, and return the columns that apply."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "pair.left-right.jpg")
        Image.fromarray(np.hstack(views)).save(path, quality=95)
        options = ScoreOptions(DISPLAYS[display], fix_directory=path.parent, fix_format=fix_format)
        try:
            before = score_source(Source(path), options)
        except InputError:
            return Counter()
        if before.fixed is None:
            return Counter(scored=1)
        after = score_source(Source(Path(before.fixed)), ScoreOptions(DISPLAYS[display]))
    change = GRADES.index(after.grade) - GRADES.index(before.grade)
    outcomes = True, True, change < 0, change > 0, after.outside_percent > before.outside_percent
    return Counter(dict(zip(_COLUMNS, map(int, outcomes), strict=True)))


def main() -> None:
    """Print one row of counts per case."""
    args = parse_scene_arguments(__doc__)
    rng = np.random.default_rng(0)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for _, pair in load_scenes(args.data, args.live, args.half):
        for description, display, views in generate_cases(pair, rng):
            fix_format = str(rng.choice(["side-by-side", "source"]))
            counts[description].update(check_correction(views, display, fix_format))
    print(f"{'':<28}", *(f"{column:>13}" for column in _COLUMNS))
    for description, row in counts.items():
        print(f"{description:<28}", *(f"{row[column]:>13}" for column in _COLUMNS))


if __name__ == "__main__":
    main()
