import pytest

from benchmarks.scheduling import Job, find_critical_path, parse_jobs, simulate_run


def test_jobs_are_read_from_snakemakes_lines():
    lines = [
        (1, "localrule first:"), (1, "    output: a, b"), (1, "    jobid: 7"),
        (1, "    priority: 5"), (3, "Finished jobid: 7 (Rule: first)"),
        (4, "rule second:"), (4, "    input: a, b, other"), (4, "    jobid: 0"),
        (9, "Finished jobid: 0 (Rule: second)"),
    ]  # fmt: skip
    first, second = parse_jobs(lines)
    assert (first.rule, first.seconds, first.priority, first.dependencies) == ("first", 2, 5, ())
    assert (second.seconds, second.dependencies) == (5, (first,))


@pytest.mark.parametrize(("priority", "core_count", "expected"), [(0, 1, 9), (0, 2, 7), (1, 2, 5)])
def test_the_schedule_follows_dependencies_and_priorities(priority, core_count, expected):
    head = Job("head", 1, priority)
    tail = Job("tail", 4, priority, (head,))
    jobs = [Job("a", 2), Job("b", 2), head, tail]
    assert find_critical_path(jobs) == [head, tail]
    assert simulate_run(jobs, core_count) == expected
