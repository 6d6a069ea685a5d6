"""Killed runs, full disks and bad input."""

import contextlib
import re
import shutil
import subprocess
import time

import psutil
import pytest
from running import (
    BIN,
    count_rule_jobs,
    create_command,
    create_environment,
    run_snakemake,
    run_stereogaze,
)
from small_study import (
    add_pair,
    assert_same_results,
    read_results,
    write_manifest,
    write_small_study,
)

from stereogaze.study.pipeline.locking import lock_run

pytestmark = pytest.mark.workflow


def kill_tree(pid):
    parent = psutil.Process(pid)
    parent.suspend()
    for process in [*parent.children(recursive=True), parent]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def test_a_killed_run_resumes_to_the_results_of_one_core_and_of_sixteen(tmp_path):
    _, config = write_small_study(tmp_path)
    run_snakemake(tmp_path, config, "discomfort", "--cores", 1, "--config", "results=one")
    threads = ["--set-threads", "match=2", "features=2", "evaluate=2"]
    resume = [BIN / "stereogaze", "run", "--resume", "discomfort", "--cores", "16", *threads]
    quiet = {"cwd": tmp_path, "env": create_environment(), "stderr": subprocess.DEVNULL}
    first = create_command(tmp_path, config, "discomfort")
    for started, moment in ((first, "work/maps/dsad/*.arrow"), (resume, "tables/*.csv")):
        with subprocess.Popen(started, **quiet) as run:
            while not any(tmp_path.glob(f"results/discomfort/{moment}")):
                assert run.poll() is None
                time.sleep(0.005)
            kill_tree(run.pid)
    lock_paths = sorted(tmp_path.glob(".snakemake/locks/*"))
    subprocess.run([*resume, "--dry-run"], check=True, stdout=subprocess.DEVNULL, **quiet)
    assert lock_paths
    assert sorted(tmp_path.glob(".snakemake/locks/*")) == lock_paths
    subprocess.run(resume, check=True, **quiet)
    assert_same_results(read_results(tmp_path), read_results(tmp_path, "one"))


def test_pairs_outside_the_range_stop_the_run_with_a_range_that_works(tmp_path):
    rows, config = write_small_study(tmp_path)
    write_manifest(tmp_path, [*rows, add_pair(tmp_path, "too near", "x", 50, -25)])
    output = run_snakemake(tmp_path, config, "discomfort", fails=True)
    assert "in 1 of 17 pairs: 'too near'" in output
    assert not count_rule_jobs(output)["evaluate"]
    low, high = map(int, re.search(r"search_range to \[(-?\d+), (\d+)\]", output).groups())
    assert -32 <= low <= -27
    config["disparity"]["search_range"] = [low, high]
    output = run_snakemake(tmp_path, config, "results/discomfort/work/outside_range.json")
    assert count_rule_jobs(output).keys() == {"write_inspection_table", "validate_pairs"}


def test_bad_input_gets_one_message_before_any_job(tmp_path):
    rows, config = write_small_study(tmp_path)
    image = tmp_path / rows[4][3]
    image.write_bytes(image.read_bytes()[:-200])
    output = run_snakemake(tmp_path, config, fails=True)
    assert output.count("row 6 (id 'a04')") == 1
    assert not count_rule_jobs(output)


@pytest.mark.skipif(not shutil.which("prlimit"), reason="needs util-linux's prlimit")
def test_a_write_that_fails_leaves_no_short_file(tmp_path):
    _, config = write_small_study(tmp_path, ["sgm"])
    config["dataset"]["width_px"], config["disparity"]["search_range"] = 1280, [-120, 100]
    target = "results/discomfort/features/sgm.parquet"
    limited = ["prlimit", "--fsize=150000", *create_command(tmp_path, config, target)]
    process = subprocess.run(limited, env=create_environment(), capture_output=True, text=True)
    assert process.returncode
    assert re.search(r"Error: .*File too large: .*\.arrow", process.stderr)
    assert "Traceback" not in process.stderr
    assert not [path for path in tmp_path.glob("results/*/work/maps/*/*")]


def test_an_active_run_is_neither_joined_nor_unlocked(tmp_path, monkeypatch):
    _, config = write_small_study(tmp_path)
    create_command(tmp_path, config)
    monkeypatch.chdir(tmp_path)
    with lock_run("results"):
        other_directory = tmp_path / "other"
        output = run_snakemake(other_directory, {"results": "../results"}, fails=True)
        assert "../results is locked by another run" in output
        output = run_stereogaze(tmp_path, "--resume", "--config", "results=other", fails=True)
        assert "another run is still active in the working directory" in output
    assert not (tmp_path / "results/discomfort").exists()


def test_an_image_that_changes_during_the_run_stops_it_with_a_short_message(tmp_path):
    rows, config = write_small_study(tmp_path)
    (tmp_path / "editing.py").write_text(
        "import pathlib\n"
        "def match(left, right, *args, **options):\n"
        f"    path = pathlib.Path({rows[0][2]!r})\n"
        "    path.write_bytes(path.read_bytes())\n"
        "    return left * 0.0\n"
    )
    config["batch_size"] = 16
    config["disparity"] |= {
        "algorithms": ["mine"],
        "custom": {"mine": {"function": "editing:match"}},
    }
    create_command(tmp_path, config)
    output = run_stereogaze(tmp_path, "results/discomfort/performance.csv", "-c1", fails=True)
    assert output.count(f"{rows[0][2]} changed during the run") == 1
    assert "The results in results are not current." in output
    assert len(output.splitlines()) < 20
    assert not list(tmp_path.glob("results/discomfort/work/maps/*/*"))


def test_a_config_error_is_one_line(tmp_path):
    create_command(tmp_path, {"batch_size": 0})
    output = run_stereogaze(tmp_path, fails=True)
    assert output.splitlines()[-1].startswith("Error: config key batch_size: must be")
    assert output.count("batch_size") == 1
    (tmp_path / "overlay.yaml").write_bytes("results: Müller".encode("cp1252"))
    output = run_stereogaze(tmp_path, "--configfile", "overlay.yaml", fails=True)
    assert output == "stereogaze: overlay.yaml, line 1: not UTF-8; save it as UTF-8\n"
