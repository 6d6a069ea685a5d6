"""The package without the extra `neural`."""

import subprocess
import sys

import numpy as np
import pytest

import stereogaze as sg
from stereogaze.core.errors import InputError


def test_missing_extra_gives_the_installation_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"needs torch.*pip install '\.\[neural\]'"):
        sg.NeuralObserver(np.zeros((32, 32)))


def test_importing_the_observer_does_not_import_torch():
    code = "import sys, stereogaze as sg; sg.NeuralObserver; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
