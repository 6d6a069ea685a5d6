import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import pytest
from oracles.matchers import match_dssim_reference

from benchmarks import run
from benchmarks.inputs import load_source_scene, parse_size, resize_scene
from benchmarks.peers import create_numpy_ssim
from benchmarks.stages import MATCHER_PEERS
from benchmarks.timing import BenchmarkTarget, measure_run_times
from stereogaze.compute.threads import set_threads
from stereogaze.core.image_arrays import compute_luminance

ROOT = Path(__file__).parents[1]
START, END = "<!-- benchmark:start -->", "<!-- benchmark:end -->"
MINIMAL_ARGUMENTS = ["--stages", "dsad", "--sizes", "96x64", "--repeats", "1", "--threads", "1"]


@pytest.fixture(autouse=True)
def restore_thread_count():
    thread_count = numba.get_num_threads()
    yield
    set_threads(thread_count)


def test_runs_are_interleaved_after_a_warm_up_and_slow_ones_are_not_repeated():
    calls, now = [], [0.0]

    def create_timed_stub(name, *seconds):
        durations = iter(seconds)

        def run_stub():
            calls.append(name)
            now[0] += next(durations)
            return name

        return run_stub

    fast = BenchmarkTarget(
        "fast", create_timed_stub("q", 50, 50, 0.25, 0.125, 0.5, 0.125, 1, 0.125)
    )
    slow = BenchmarkTarget(
        "slow", create_timed_stub("s", 8), create_timed_stub("w", 50), serial=True
    )
    first, second = measure_run_times([fast, slow], [1, 2], 3, clock=lambda: now[0])
    assert "".join(calls) == "qwq" + "qsq" + "qq" + "qq"
    assert (first.seconds, first.output) == ({1: 0.5, 2: 0.125}, "q")
    assert second.seconds == {1: 8, 2: 8}


def test_every_peer_finds_a_known_disparity_of_either_sign():
    scene = load_source_scene(None)
    left = scene.left[200:328, 300:500].copy()
    for shift in (-3, 2):
        shifted_scene = replace(
            scene, left=left, right=np.roll(left, shift, axis=1), search_range=(-9, 6)
        )
        for factories in MATCHER_PEERS.values():
            for peer, convert_output in (create_peer(shifted_scene) for create_peer in factories):
                median = np.nanmedian(convert_output(peer.run()))
                assert median == pytest.approx(shift, abs=0.1), peer.name


def test_numpy_peer_matches_the_dssim_oracle():
    scene = resize_scene(load_source_scene(None), (160, 100))
    expected = match_dssim_reference(
        compute_luminance(scene.left), compute_luminance(scene.right), scene.search_range
    )
    assert np.mean(create_numpy_ssim(scene)[0].run() == expected) > 0.99


def test_full_hd_has_224_disparities():
    assert resize_scene(load_source_scene(None), parse_size("hd")).search_range == (-223, 0)


def test_only_the_text_between_the_markers_is_replaced(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"before\n{START}\nstale\n{END}\nafter\n")
    stages = ["--stages", "dsad", "sgm", "features", "brisque", "split", "--scenes", "10"]
    command = [
        sys.executable,
        "-m",
        "benchmarks.run",
        *MINIMAL_ARGUMENTS,
        *stages,
        "--output",
        page,
    ]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    text = page.read_text()
    assert text.startswith(f"before\n{START}\n") and text.endswith(f"\n{END}\nafter\n")
    assert "stale" not in text and "--sizes 96x64" in text
    for peer in ("StereoBM", "StereoSGBM", "DIS flow", "SciPy", "cv2.quality", "GridSearchCV"):
        assert any(peer in line and "x |" in line for line in text.splitlines())


def test_partial_run_does_not_write_the_default_page(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(run, "DEFAULT_PAGE", tmp_path / "performance.md")
    assert run.main(MINIMAL_ARGUMENTS) == 0
    assert "StereoBM" in capsys.readouterr().out and not run.DEFAULT_PAGE.exists()


def test_page_without_markers_is_rejected_and_unchanged(tmp_path, capsys):
    page = tmp_path / "notes.md"
    page.write_text("existing text")
    assert run.main([*MINIMAL_ARGUMENTS, "--output", str(page)]) == 1
    assert START in capsys.readouterr().err and page.read_text() == "existing text"
