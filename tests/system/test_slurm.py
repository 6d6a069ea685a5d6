import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from running import ROOT, create_command, create_environment, run_snakemake
from small_study import assert_same_results, read_results, write_small_study

pytestmark = pytest.mark.system


@pytest.mark.skipif(
    not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs root, slurm-wlm and munge"
)
def test_a_real_slurm_gives_the_local_results(tmp_path):
    _, config = write_small_study(tmp_path)
    run_snakemake(tmp_path, config, "discomfort", "--config", "results=local")
    site = ["--slurm-status-command", "squeue", "--default-resources", "slurm_partition=short"]
    polling = ["--slurm-init-seconds-before-status-checks", 2, "--seconds-between-status-checks", 1]
    run = create_command(
        tmp_path, config, "discomfort", "--profile", ROOT / "profiles/slurm", *site, *polling
    )
    cluster = [
        "unshare",
        "--net",
        "--mount",
        sys.executable,
        Path(__file__).with_name("one_node_slurm.py"),
    ]
    process = subprocess.run(
        [*cluster, *run], env=create_environment(), capture_output=True, text=True, timeout=900
    )
    assert process.returncode == 0, process.stderr[-6000:]
    assert process.stderr.count("has been submitted with SLURM jobid") >= 10
    assert_same_results(read_results(tmp_path), read_results(tmp_path, "local"))
