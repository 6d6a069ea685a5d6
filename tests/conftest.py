import os
from pathlib import Path

import pytest

# xdist already runs a worker on each core, and waiting OpenMP and OpenBLAS threads spin.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The directory of third-party data beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the third-party data in ../shared, which is not part of the project")
    return SHARED
