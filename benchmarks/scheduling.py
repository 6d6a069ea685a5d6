"""The jobs of a Snakemake run with their measured times, and their schedule on more cores."""

import heapq
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_JOB_START = re.compile(r"(?:local)?rule (\w+):$")
_JOB_FIELD = re.compile(r"    (input|output|jobid|priority): (.*)")
_JOB_END = re.compile(r"Finished jobid: (\d+)")


@dataclass(frozen=True, eq=False)
class Job:
    """A job on one core. `seconds` includes its start and Snakemake's bookkeeping."""

    rule: str
    seconds: float
    priority: int = 0
    dependencies: tuple[Job, ...] = ()


def parse_jobs(timed_lines: Iterable[tuple[float, str]]) -> list[Job]:
    """Return the jobs, in the order of their ends, from Snakemake's lines and their times."""
    started: dict[str, tuple[float, dict[str, str]]] = {}
    producers: dict[str, Job] = {}
    jobs, fields = [], {}
    for time, line in timed_lines:
        if match := _JOB_START.match(line):
            fields = {"rule": match[1]}
        elif match := _JOB_FIELD.match(line):
            fields[match[1]] = match[2]
            if match[1] == "jobid":
                started[match[2]] = time, fields
        elif match := _JOB_END.match(line):
            start_time, record = started[match[1]]
            inputs = record.get("input", "").split(", ")
            dependencies = tuple(dict.fromkeys(producers[p] for p in inputs if p in producers))
            priority = int(record.get("priority", 0))
            jobs.append(Job(record["rule"], time - start_time, priority, dependencies))
            producers |= dict.fromkeys(filter(None, record.get("output", "").split(", ")), jobs[-1])
    return jobs


def find_critical_path(jobs: Sequence[Job]) -> list[Job]:
    """Return the chain of dependent jobs with the longest time. `jobs` is in dependency order."""
    paths: dict[Job, list[Job]] = {}
    for job in jobs:
        paths[job] = [*max((paths[d] for d in job.dependencies), key=sum_seconds, default=[]), job]
    return max(paths.values(), key=sum_seconds)


def simulate_run(jobs: Sequence[Job], core_count: int) -> float:
    """Return the seconds of a run in which a free core takes the ready job of highest priority.

    Jobs of equal priority start in the order of `jobs`.
    """
    pending = sorted(jobs, key=lambda job: -job.priority)
    running: list[tuple[float, int, Job]] = []
    finished: set[Job] = set()
    time = 0.0
    while pending or running:
        ready = [job for job in pending if finished.issuperset(job.dependencies)]
        for job in ready[: core_count - len(running)]:
            pending.remove(job)
            heapq.heappush(running, (time + job.seconds, len(pending), job))
        time, _, job = heapq.heappop(running)
        finished.add(job)
    return time


def sum_seconds(jobs: Iterable[Job]) -> float:
    """Return the core seconds of `jobs`."""
    return sum(job.seconds for job in jobs)
