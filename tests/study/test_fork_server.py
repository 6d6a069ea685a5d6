import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from stereogaze.study.pipeline.fork_server import start_fork_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux only")


@pytest.fixture(scope="module")
def fork_server():
    with start_fork_server() as fork_server:
        yield fork_server


def run_source(fork_server, path, source, **variables):
    path.write_text(source)
    return fork_server.run_script(str(path), variables)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("assert __name__ == '__main__'", 0),
        ("raise SystemExit(3)", 3),
        ("raise ValueError", 1),
        ("import os; os.kill(os.getpid(), 9)", -signal.SIGKILL),
        ("import subprocess; raise SystemExit(subprocess.call(['sh', '-c', 'exit 4']))", 4),
    ],
)
def test_the_exit_code_is_that_of_a_new_interpreter(fork_server, tmp_path, source, expected):
    assert run_source(fork_server, tmp_path / "job.py", source) == expected


def test_concurrent_jobs_share_the_cache_and_no_other_state(fork_server, tmp_path):
    source = """
import atexit, json, pathlib, sys, tempfile, cv2, numba, numpy as np
modules = [name for name in sys.modules if name.startswith("stereogaze.")]
from stereogaze.study.pipeline.run_cache import get_run_cache
assert not hasattr(np, "is_modified")
np.is_modified = True
path = pathlib.Path(__file__)
get_run_cache().write_array(path.stem, np.full(100_000, int(path.stem), np.uint8))
arrays = [get_run_cache().read_array(str(index)) for index in range(8)]
state = {
    "modules": modules,
    "random": np.random.rand(),
    "threads": [numba.config.NUMBA_NUM_THREADS, cv2.getNumThreads()],
    "directory": tempfile.gettempdir(),
    "cached": [None if array is None else np.unique(array).tolist() for array in arrays],
}
atexit.register(path.with_suffix(".json").write_text, json.dumps(state))
"""

    def run_job(index):
        assert run_source(fork_server, tmp_path / f"{index}.py", source, TMPDIR=str(tmp_path)) == 0
        return json.loads((tmp_path / f"{index}.json").read_text())

    with ThreadPoolExecutor(4) as pool:
        states = list(pool.map(run_job, range(7)))
    states.append(run_job(7))
    assert states[-1]["cached"] == [[index] for index in range(8)]
    assert len({state["random"] for state in states}) == 8
    for state in states:
        assert (state["threads"], state["directory"]) == ([1, 1], str(tmp_path))
        assert all(name.startswith("stereogaze.study") for name in state["modules"])


@pytest.mark.parametrize(
    "statement",
    [
        "sys.file = open(path, 'w'); sys.file.write('data')",
        "threading.Timer(0.05, path.write_text, ['data']).start()",
    ],
)
def test_a_job_loses_no_pending_write(fork_server, tmp_path, statement):
    source = "import pathlib, sys, threading\npath = pathlib.Path(__file__).with_suffix('.txt')\n"
    assert run_source(fork_server, tmp_path / "job.py", source + statement) == 0
    assert (tmp_path / "job.txt").read_text() == "data"
