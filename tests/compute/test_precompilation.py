import os
import subprocess
import sys

from stereogaze.cli.precompile import SCORE_KERNELS_PATH
from stereogaze.compute.precompilation import _parse_line

KERNELS = """
from stereogaze.compute.jit import kernel

@kernel
def get_first(values):
    return values[0]

@kernel
def add_values(a, b):
    return a + b
"""
SCRIPT = """
import sys
import numpy as np
from stereogaze.compute.precompilation import list_loaded_kernels, precompile_kernels
from sample.kernels import add_values, get_first

precompile_kernels(sys.argv[1:])
assert (get_first(np.ones(2, np.uint8)), add_values(1, 2.5)) == (1, 3.5)
print(sum(len(f.stats.cache_misses) for f in (get_first, add_values)))
print(*list_loaded_kernels("sample"), sep="\\n")
"""


def run_python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.check_output(command, text=True, **options).splitlines()


def test_listed_kernels_are_cached_before_their_calls_despite_outdated_lines(tmp_path):
    (tmp_path / "sample").mkdir()
    (tmp_path / "sample/__init__.py").touch()
    (tmp_path / "sample/kernels.py").write_text(KERNELS)

    def run_with_empty_cache(name, lines):
        variables = {"NUMBA_CACHE_DIR": str(tmp_path / name), "NUMBA_NUM_THREADS": "2"}
        return run_python(SCRIPT, *lines, cwd=tmp_path, env=os.environ | variables)

    miss_count, *lines = run_with_empty_cache("first", [])
    assert (miss_count, len(lines)) == ("2", 2)
    outdated_lines = ["sample.kernels:removed (int64,)", "sample.kernels:add_values (int64,)"]
    assert run_with_empty_cache("second", outdated_lines + lines) == ["0", *lines]


def test_kernel_list_of_score_is_current():
    code = "from stereogaze.cli.precompile import *; print(*list_score_kernels(), sep='\\n')"
    expected = set(SCORE_KERNELS_PATH.read_text().splitlines())
    # A run that compiles also lists the kernels that only other kernels call.
    assert any(set(run_python(code)) == expected for _ in range(2)), "run `make kernel-list`"


def test_every_line_in_the_kernel_list_of_score_names_a_kernel_and_its_types():
    for line in SCORE_KERNELS_PATH.read_text().splitlines():
        dispatcher, signature = _parse_line(line)
        assert len(signature) == dispatcher.py_func.__code__.co_argcount
