import os
import subprocess
import sys

import pytest

KERNELS = """
from stereogaze.compute.jit import kernel
from sample import constants
from sample.constants import STEPS
from sample.helpers import add_offset

@kernel
def evaluate(x):
    return add_offset(x * STEPS) + constants.TABLE[1]
"""
HELPERS = """
from stereogaze.compute.jit import inline

@inline
def add_offset(x):
    return x + 1000
"""
CONSTANTS = "import numpy as np\nSTEPS = 16\nTABLE = np.array([0, 100])\n"


def run_kernel(directory):
    """Return the kernel's result for 2, and whether it came from the cache."""
    code = "from sample.kernels import evaluate as f; print(f(2), len(f.stats.cache_hits))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(directory / "cache")}
    output = subprocess.check_output(
        [sys.executable, "-B", "-c", code], cwd=directory, env=environment
    )
    result, hit_count = map(int, output.split())
    return result, bool(hit_count)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "sample").mkdir()
    sources = {"__init__": "", "kernels": KERNELS, "helpers": HELPERS, "constants": CONSTANTS}
    for name, source in sources.items():
        (tmp_path / f"sample/{name}.py").write_text(source)
    assert run_kernel(tmp_path) == (1132, False)
    return tmp_path


@pytest.mark.parametrize(
    ("module", "old", "new", "expected"),
    [
        ("constants", "16", "32", 1164),
        ("constants", "100", "200", 1232),
        ("helpers", "1000", "0", 132),
    ],
)
def test_edit_in_another_file_recompiles(project, module, old, new, expected):
    path = project / f"sample/{module}.py"
    path.write_text(path.read_text().replace(old, new))
    assert run_kernel(project) == (expected, False)


@pytest.mark.parametrize("corruption", ["truncated", "zeroed"])
def test_corrupt_entry_is_a_miss_and_is_replaced(project, corruption):
    (entry,) = project.rglob("*.nbc")
    content = entry.read_bytes()
    suffix = bytes(512) + content[1024:] if corruption == "zeroed" else b""
    entry.write_bytes(content[:512] + suffix)
    assert run_kernel(project) == (1132, False)
    assert run_kernel(project) == (1132, True)


def test_concurrent_compilation_of_different_signatures_uses_one_cache(tmp_path):
    (tmp_path / "halve.py").write_text(
        "import sys\nfrom stereogaze.compute.jit import kernel\n"
        "halve = kernel(lambda x: x // 2)\n"
        "print(halve(eval(sys.argv[1])), len(halve.stats.cache_hits))"
    )
    for hit_count in (0, 1):
        commands = ([sys.executable, tmp_path / "halve.py", value] for value in ("7", "9.0"))
        processes = [
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands
        ]
        assert [process.communicate()[0] for process in processes] == [
            f"3 {hit_count}\n",
            f"4.0 {hit_count}\n",
        ]


def test_concurrent_processes_compile_nested_kernels_once(tmp_path):
    (tmp_path / "nested.py").write_text(
        "from stereogaze.compute.jit import kernel\n"
        "@kernel\ndef double(x):\n    return 2 * x\n"
        "@kernel\ndef quadruple(x):\n    return double(double(x))\n"
        "print(flush=True)\n"
        "first, second = (double, quadruple)[:: int(input())]\n"
        "print(first(1) + second(1), sum(len(f.stats.cache_misses) for f in (first, second)))"
    )
    processes = [
        subprocess.Popen(
            [sys.executable, tmp_path / "nested.py"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for _ in range(3)
    ]
    for process in processes:
        process.stdout.readline()
    for process, step in zip(processes, (1, -1, -1), strict=True):
        print(step, file=process.stdin, flush=True)
    outputs = [process.communicate()[0].split() for process in processes]
    assert [result for result, _ in outputs] == ["6"] * 3
    assert sum(int(miss_count) for _, miss_count in outputs) == 2
    assert not list(tmp_path.rglob("*.lock"))
