"""Fill the kernel cache for the commands `score` and `scanpath`."""

import argparse
import contextlib
import io
import tempfile
from pathlib import Path

from stereogaze.compute.precompilation import list_loaded_kernels, precompile_kernels
from stereogaze.io.atomic import write_text
lazy from stereogaze.cli.main import main
lazy from stereogaze.comfort.assessment import assess_comfort
lazy from stereogaze.datasets.middlebury import load_motorcycle_scene
lazy from stereogaze.io.images import write_png

SCORE_KERNELS_PATH = Path(__file__).with_name("score_kernels.txt")
"""The kernel list of `score`, which `make kernel-list` generates."""

_SCANPATH_OPTIONS = ((), ("--observer", "elm", "--quality", "5"))


def precompile_score_kernels() -> None:
    """Compile in parallel the kernels of `score` that are not in the cache."""
    precompile_kernels(SCORE_KERNELS_PATH.read_text().splitlines())


def list_score_kernels() -> list[str]:
    """Assess an example, and return the kernel list of this process."""
    scene = load_motorcycle_scene()
    assess_comfort(scene.left, scene.right)
    return list_loaded_kernels("stereogaze")


def _compile_scanpath_kernels() -> None:
    with tempfile.TemporaryDirectory() as directory, contextlib.redirect_stdout(io.StringIO()):
        path = Path(directory, "example.png")
        write_png(path, load_motorcycle_scene().left)
        for options in _SCANPATH_OPTIONS:
            main(["scanpath", str(path), *options])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update-list", action="store_true", help="rewrite score_kernels.txt")
    if parser.parse_args().update_list:
        write_text(SCORE_KERNELS_PATH, "".join(f"{line}\n" for line in list_score_kernels()))
    else:
        precompile_score_kernels()
        list_score_kernels()
        _compile_scanpath_kernels()
