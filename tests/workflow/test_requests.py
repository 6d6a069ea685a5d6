"""The memory and time that a job requests."""

import re

import pytest
from running import run_snakemake
from small_study import write_small_study

from stereogaze.study.pipeline.resources import estimate_image_mb

pytestmark = pytest.mark.workflow


def test_a_request_counts_snakemake_and_doubles_on_a_retry_unless_it_is_set(tmp_path):
    _, config = write_small_study(tmp_path)
    (tmp_path / "failing.py").write_text("def match(*args, **options):\n    raise MemoryError\n")
    config["disparity"] |= {
        "algorithms": ["mine"],
        "custom": {"mine": {"function": "failing:match"}},
    }
    config["batch_size"] = 16
    options = "--until", "match", "--retries", 1, "--set-resources", "match:runtime=77"
    options += ("--default-resources",)
    output = run_snakemake(tmp_path, config, "discomfort", *options, fails=True)
    requests = re.findall(r"rule match:\n(?: .*\n)*? +resources: (.*)", output)
    expected_mb = estimate_image_mb("custom", 128 * 72) + 400
    memory_mb = [int(re.search(r"mem_mb=(\d+)", request)[1]) for request in requests]
    assert memory_mb == [expected_mb, 2 * expected_mb]
    assert all("runtime=77" in request for request in requests)
