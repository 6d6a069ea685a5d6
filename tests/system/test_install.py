"""The command from a wheel and from git, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml
from PIL import Image
from running import ROOT
from skimage.data import stereo_motorcycle
from small_study import read_results, write_small_study

pytestmark = pytest.mark.system


def run_command(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr[-3000:]
    return process.stdout


def create_virtual_environment(directory):
    run_command(sys.executable, "-m", "venv", directory / "venv")
    return directory / "venv/bin"


def run_study(bin_directory, directory):
    run_command(bin_directory / "stereogaze", "init", "study", cwd=directory)
    path = directory / "study/config/config.yaml"
    assert path.read_text() == (ROOT / "config/config.yaml").read_text()
    path.write_text(yaml.safe_dump(write_small_study(path.parents[1])[1]))
    run_command(bin_directory / "stereogaze", "run", "discomfort", cwd=directory / "study")
    assert b"dsad" in read_results(directory / "study")["tables/table1_disparity.csv"]
    return json.loads((directory / "study/results/discomfort/provenance.json").read_text())


def test_from_git_with_the_declared_dependencies(tmp_path):
    bin_directory = create_virtual_environment(tmp_path)
    pins = ROOT / "envs/requirements.txt"
    run_command(bin_directory / "pip", "install", "--constraint", pins, f"git+{ROOT.as_uri()}")
    assert (
        run_study(bin_directory, tmp_path)["commit"]
        == run_command("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    )
    assert run_command(bin_directory / "pip", "freeze").count("opencv") == 1


def test_from_a_wheel_in_a_read_only_installation(tmp_path):
    run_command(
        sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT
    )
    bin_directory = create_virtual_environment(tmp_path)
    run_command(bin_directory / "pip", "install", "--no-deps", *tmp_path.glob("*.whl"))
    site = next(tmp_path.glob("venv/lib/*/site-packages"))
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    # Root ignores permissions, but nobody can write into a file as if it were a directory.
    for package in site.glob("stereogaze/**/__init__.py"):
        shutil.rmtree(package.parent / "__pycache__", ignore_errors=True)
        (package.parent / "__pycache__").touch()

    for name, view in zip("lr", stereo_motorcycle(), strict=False):
        Image.fromarray(view).save(tmp_path / f"{name}.png")
    options = {"cwd": tmp_path, "env": os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}}
    pair = "--left", "l.png", "--right", "r.png"
    [photo] = json.loads(
        run_command(bin_directory / "stereogaze", "score", *pair, "--json", **options)
    )
    assert -65 < photo["near_px"] < -50
    assert list(tmp_path.glob("cache/numba/**/*.nbc"))
    run_command(
        bin_directory / "stereogaze", "scanpath", "l.png", "--observer", "fitted", **options
    )
    planned = run_command(bin_directory / "stereogaze", "init", ".", **options)
    assert "stereogaze run" in planned
    assert "fixation" in run_command(bin_directory / "stereogaze", "run", "--dry-run", **options)
