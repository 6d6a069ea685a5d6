"""First calls from several threads, and forked workers. Each needs a fresh interpreter."""

import subprocess
import sys

import pytest

FORK_SCRIPT = """
import multiprocessing, time, cv2, numpy as np
{early_import}
def run_worker():
    from stereogaze.compute.threads import set_threads
    for count in (1, 2):
        set_threads(count)
        assert cv2.resize(image, (2000, 2000)).max() == 7
image = np.full((900, 1200), 7, np.uint8)
cv2.setNumThreads(4)
cv2.resize(image, (2000, 2000))
time.sleep(0.2)
worker = multiprocessing.get_context("fork").Process(target=run_worker, daemon=True)
worker.start()
worker.join(60)
print(worker.exitcode, cv2.getNumThreads())
"""

THREAD_SCRIPT = """
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
import numpy as np
import stereogaze as sg
sys.setswitchinterval(1e-4)
rng = np.random.default_rng(0)
left = rng.integers(0, 255, (96, 128), np.uint8)
right = np.roll(left, 2, 1)
calls = [
    *(lambda m=m: sg.estimate_disparity(left, right, m) for m in ("dsad", "dssim", "sgbm")),
    lambda: sg.local_brisque(left),
    lambda: sg.simulate_scanpath(left, "map"),
    lambda: sg.FittedObserver(left),
    lambda: sg.evaluate_features(rng.random((40, 3)), rng.random(40), np.arange(40), splits=2),
    *(partial(getattr, sg, name) for name in ("load_model", "read_stereo", "extract_features")),
]
with ThreadPoolExecutor(len(calls)) as pool:
    print(sum(result is not None for result in pool.map(lambda call: call(), calls)))
"""


def run_python(script):
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=600
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


@pytest.mark.parametrize("early_import", ["import stereogaze.compute.threads", ""])
def test_set_threads_returns_in_a_forked_worker(early_import):
    assert run_python(FORK_SCRIPT.format(early_import=early_import)) == "0 4"


def test_first_calls_from_several_threads_succeed():
    assert run_python(THREAD_SCRIPT) == "10"
