"""Time the workflow from empty results, and simulate the same jobs on 16 cores.

Each checkout needs `make install` and one earlier run, which compiles its kernels. The checkouts
take turns. Targets and unknown options go to Snakemake.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.scheduling import Job, find_critical_path, parse_jobs, simulate_run, sum_seconds
from stereogaze.study.project import ROOT

SIMULATED_CORE_COUNT = 16


@dataclass(frozen=True)
class Run:
    """The measurements of one run."""

    seconds: float
    result_bytes: int
    jobs: list[Job]


def time_run(checkout: Path, study: Path | None, options: Sequence[str]) -> Run:
    """Run the study in the directory `study`, or the default one, in a temporary directory."""
    python = sys.executable if checkout == ROOT else checkout / ".venv/bin/python"
    with tempfile.TemporaryDirectory() as directory:
        results = Path(directory, "results")
        for path in study.resolve().glob("[!.]*") if study else ():  # without the cached hashes
            if path.name != results.name:
                Path(directory, path.name).symlink_to(path)
        command = [python, "-m", "snakemake", "--snakefile", checkout / "Snakefile", *options]
        command += ["--config", f"results={results.name}"]
        start = time.monotonic()
        with subprocess.Popen(
            command,
            cwd=directory,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            timed_lines = [(time.monotonic(), line.rstrip()) for line in process.stderr or ()]
        seconds = time.monotonic() - start
        if process.returncode:
            sys.exit("\n".join(line for _, line in timed_lines[-60:]))
        result_bytes = sum(path.stat().st_size for path in results.rglob("*") if path.is_file())
    return Run(seconds, result_bytes, parse_jobs(timed_lines))


def format_run(run: Run) -> str:
    """Format the totals, the simulation and the core seconds of each rule."""
    perfect_seconds = sum_seconds(run.jobs) / SIMULATED_CORE_COUNT
    path = find_critical_path(run.jobs)
    simulated_seconds = simulate_run(run.jobs, SIMULATED_CORE_COUNT)
    jobs_by_rule = defaultdict(list)
    for job in run.jobs:
        jobs_by_rule[re.sub(r"_\d+$", "", job.rule)].append(job)
    lines = [
        f"{run.seconds:.1f} s, {len(run.jobs)} jobs, {sum_seconds(run.jobs):.0f} core seconds, "
        f"{run.result_bytes / 1e6:.0f} MB",
        f"Perfect split over {SIMULATED_CORE_COUNT} cores: {perfect_seconds:.1f} s",
        f"Simulated: {simulated_seconds:.1f} s ({simulated_seconds / perfect_seconds:.2f}x)",
        f"Critical path: {sum_seconds(path):.1f} s ({sum_seconds(path) / perfect_seconds:.2f}x): "
        + ", ".join(f"{job.rule} {job.seconds:.1f}" for job in path),
    ]
    for rule, jobs in sorted(jobs_by_rule.items(), key=lambda item: -sum_seconds(item[1])):
        longest = max(job.seconds for job in jobs)
        lines.append(
            f"  {rule:26}{len(jobs):4} jobs{sum_seconds(jobs):7.1f} s, longest {longest:.1f} s"
        )
    return "\n".join(lines)


def main() -> None:
    """Print the measurements of each run, and the ratio of the total times."""
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--study", type=Path, help="a study's directory; default: the built-in one")
    parser.add_argument("--baseline", type=Path, help="the checkout of another version")
    parser.add_argument("--cores", default="2")
    parser.add_argument("--repeats", type=int, default=1)
    args, options = parser.parse_known_args()
    checkouts = [args.baseline.resolve(), ROOT] if args.baseline else [ROOT]
    total_seconds = dict.fromkeys(checkouts, 0.0)
    for checkout in checkouts * args.repeats:
        run = time_run(checkout, args.study, [*options, "--cores", args.cores])
        total_seconds[checkout] += run.seconds
        print(f"{checkout}: {format_run(run)}\n", flush=True)
    if args.baseline:
        print(f"Speed-up: {total_seconds[checkouts[0]] / total_seconds[ROOT]:.2f}x")


if __name__ == "__main__":
    main()
