"""Really running the workflow in a scratch directory."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent


def create_environment(**variables):
    return os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | variables


def create_command(directory, config, *args, root=ROOT):
    """The command that runs `config` in `directory`. Targets come first in `args`."""
    Path(directory, "config").mkdir(parents=True, exist_ok=True)
    Path(directory, "config/config.yaml").write_text(yaml.safe_dump(config), "utf-8")
    snakefile = ("--snakefile", str(root / "Snakefile"), "--directory", str(directory))
    return [str(BIN / "snakemake"), "--cores", "2", *snakefile, *map(str, args)]


def run_snakemake(directory, config, *args, fails=False, root=ROOT, **env):
    """Run the workflow, check its exit status, and return all that it printed."""
    return _run_command(create_command(directory, config, *args, root=root), None, fails, env)


def run_stereogaze(directory, *args, fails=False, **env):
    """Like `run_snakemake`, through `stereogaze run` and with the directory's own config."""
    return _run_command([BIN / "stereogaze", "run", *args], directory, fails, env)


def _run_command(command, directory, fails, env):
    process = subprocess.run(
        command,
        cwd=directory,
        env=create_environment(**env),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert bool(process.returncode) == fails, process.stdout[-6000:]
    assert "Traceback" not in process.stdout, process.stdout[-6000:]
    return process.stdout


def count_rule_jobs(output):
    """How many jobs of each rule a run started, but for the targets and the provenance record."""
    rules = Counter(re.findall(r"^(?:local)?rule (\w+):$", output, re.MULTILINE))
    for name in ("everything", "all", "discomfort", "fixation", "write_provenance"):
        del rules[name]
    return rules
