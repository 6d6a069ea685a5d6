import platform
import subprocess
import sys

import pytest

SCRIPT = """
import resource
from stereogaze.compute.allocator import retain_freed_memory

def count_page_faults():
    start = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    blocks = [b"x" * (1 << 20) for _ in range(16)]
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - start

retain_freed_memory()
print(count_page_faults(), count_page_faults())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="requires glibc")
def test_freed_blocks_are_reused_without_page_faults():
    first, second = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT]).split())
    assert second < first / 10
