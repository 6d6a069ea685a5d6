"""Time each stage and its peers, and write the tables between the markers of a page.

Run it from the project's root on an idle machine: python -m benchmarks.run
"""

import argparse
import shlex
import sys
from pathlib import Path

import numba

from benchmarks import report
from benchmarks.inputs import load_ground_truth_scenes, load_source_scene, parse_size
from benchmarks.stages import MATCHER_PEERS, STAGES, plan_cases
from benchmarks.timing import measure_run_times
from stereogaze.core.errors import InputError
from stereogaze.core.progress import track_progress
from stereogaze.core.validation import validate_integer
from stereogaze.io.atomic import write_text

DEFAULT_PAGE = Path(__file__).resolve().parents[1] / "docs/performance.md"


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.run", description=__doc__)
    add = parser.add_argument
    add("--stages", nargs="+", choices=STAGES, help="default: all")
    add("--sizes", nargs="+", type=parse_size, help="vga, hd, 4k (the default) or WIDTHxHEIGHT")
    add("--threads", nargs="+", type=int, help="default: 1 2")
    add("--repeats", type=int, default=21, help="maximum runs per function (default: 21)")
    add("--scenes", type=int, help="scenes of five pairs for the split (default: 160)")
    add("--pair", nargs="+", type=Path, metavar="FILE", help="a stereo file, or left and right")
    add("--middlebury", type=Path, metavar="DIR", help="scenes for the accuracy table")
    add("--output", type=Path, help="default: docs/performance.md, unless only a subset is timed")
    return parser


def _run_benchmark(args: argparse.Namespace, command: str) -> None:
    core_count = numba.config.NUMBA_NUM_THREADS
    thread_counts = sorted(set(args.threads or (1, min(2, core_count))))
    scene_count = 160 if args.scenes is None else args.scenes
    if not 1 <= thread_counts[0] <= thread_counts[-1] <= core_count:
        raise InputError(f"--threads must be from 1 to {core_count}; got {thread_counts}")
    if not 10 <= scene_count <= 4000:
        raise InputError(f"--scenes must be from 10 to 4000; got {scene_count}")
    validate_integer(args.repeats, "--repeats", 1)
    partial_run = args.stages or args.sizes or args.threads or args.scenes
    page = args.output or (None if partial_run else DEFAULT_PAGE)
    if page:
        report.read_enclosing_text(page)  # validate the markers before the measurements
    stages = list(dict.fromkeys(args.stages or STAGES))
    source = load_source_scene(args.pair)
    ground_truth_scenes = load_ground_truth_scenes(args.middlebury)

    rows = []
    for create_case in track_progress(plan_cases(stages, source, args.sizes, scene_count), "Cases"):
        case = create_case()
        targets = [case.target, *(peer for peer, _ in case.peers)]
        measurement, *peer_measurements = measure_run_times(targets, thread_counts, args.repeats)
        rows += report.create_speed_rows(case, measurement, peer_measurements)
    tables = [report.create_speed_table(rows, thread_counts, source.name, args.repeats)]
    if matchers := [stage for stage in stages if stage in MATCHER_PEERS]:
        tables.append(report.create_accuracy_table(matchers, ground_truth_scenes))

    provenance = f"Measured by `{command}` on {report.describe_machine()}.\n"
    text = "\n".join([provenance, *(table.to_markdown() for table in tables)])
    print(text)
    if page:
        before, after = report.read_enclosing_text(page)
        write_text(page, f"{before}\n\n{text}\n{after}")


def main(arguments: list[str]) -> int:
    """Run the benchmark and return the exit status."""
    parser = _create_parser()
    try:
        _run_benchmark(
            parser.parse_args(arguments), f"{parser.prog} {shlex.join(arguments)}".strip()
        )
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
