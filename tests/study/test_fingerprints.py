import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import stereogaze
from stereogaze.study.pipeline import fingerprints
from stereogaze.study.pipeline.fingerprints import hash_code


@pytest.fixture
def package_copy(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    source = Path(stereogaze.__file__).parent
    return Path(shutil.copytree(source, tmp_path / "stereogaze", ignore=ignored))


def hash_user_module(directory, setup=""):
    header = "import stereogaze.study.pipeline.fingerprints as f"
    code = f"{header}\n{setup}\nprint(f.hash_code('user_module'))"
    environment = os.environ | {"PYTHONPATH": str(directory)}
    return subprocess.check_output([sys.executable, "-B", "-c", code], env=environment)


@pytest.mark.parametrize(
    ("statement", "is_tracked"),
    [
        ("import stereogaze as sg", True),
        ("from stereogaze import estimate_disparity", True),
        ("lazy from stereogaze.disparity.estimate import estimate_disparity", True),
        ("import numpy", False),
    ],
)
def test_user_module_follows_the_matchers_it_can_call(package_copy, statement, is_tracked):
    (package_copy.parent / "user_module.py").write_text(f"{statement}\n")
    before = hash_user_module(package_copy.parent)
    (matcher,) = package_copy.rglob("dsad.py")
    matcher.write_text(matcher.read_text() + "# edited\n")
    assert (hash_user_module(package_copy.parent) != before) == is_tracked


def test_version_of_any_imported_distribution_is_tracked(tmp_path):
    (tmp_path / "user_module.py").write_text("import depth_network.layers\n")
    site = tmp_path / "site"
    (site / "depth_network").mkdir(parents=True)
    for name in ("__init__", "layers"):
        (site / f"depth_network/{name}.py").touch()
    metadata = site / "other_name-1.0.dist-info"
    metadata.mkdir()
    (metadata / "RECORD").write_text("depth_network/__init__.py,,\n")
    setup = (
        f"import sys; sys.path.append({str(site)!r}); f._INSTALL_DIRECTORIES += ({str(site)!r},)"
    )
    before = hash_user_module(tmp_path, setup)
    assert hash_user_module(tmp_path, setup) == before
    metadata.rename(site / "other_name-1.1.dist-info")
    assert hash_user_module(tmp_path, setup) != before


def test_a_fingerprint_follows_imports_without_running_them(tmp_path, monkeypatch):
    files = {
        "lab/__init__.py": "raise SystemExit",
        "lab/deep/match.py": "from .. import (\n  first,  # why\n  second as b)\nW = 'weights.npy'",
        "lab/first.py": "def f():\n    import os, neighbour",
        "lab/second.py": "",
        "lab/deep/weights.npy": "",
        "neighbour.py": "",
        "lab/unused.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    for name, text in files.items():
        before = hash_code("lab.deep.match")
        (tmp_path / name).write_text(f"{text}\n# edited")
        fingerprints._read_source.cache_clear()
        assert (hash_code("lab.deep.match") == before) == ("unused" in name), name
    assert "lab" not in sys.modules
