from pathlib import Path

import numpy as np
import pytest
from skimage import data

from stereogaze.comfort.diagnosis import is_anaglyph
from stereogaze.comfort.sources import find_sources


@pytest.fixture
def create_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def touch_files(names):
        for path in map(Path, names.split()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    return touch_files


def test_left_and_right_files_in_a_directory_are_paired(tmp_path):
    names = "a_left.png a_right.png b-L.JPG b-R.JPG c.mpo d_left.png .e.png notes.txt"
    for name in names.split():
        (tmp_path / name).touch()
    sources = find_sources([str(tmp_path), str(tmp_path / "c.mpo")])
    assert [
        (source.path.name, source.right_path and source.right_path.name) for source in sources
    ] == [
        ("a_left.png", "a_right.png"),
        ("b-L.JPG", "b-R.JPG"),
        ("c.mpo", None),
        ("d_left.png", None),
    ]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("left/a.png", "right/a.png"),
        ("L/a_L.JPG", "R/a_R.jpg"),
        ("left_images/a.png", "right_images/a.png"),
        ("image_2/0.png", "image_3/0.png"),
        ("im0/a.png", "im1/a.png"),
        ("im0.png", "im1.png"),
        ("pondLeft.png", "pondRight.png"),
    ],
)
def test_directory_conventions_are_paired(create_files, left, right):
    create_files(f"in/{left} in/{right}")
    for paths in (["in"], [f"in/{right}", f"in/{left}"]):
        assert list(map(str, find_sources(paths))) == [f"in/{left} and in/{right}"]


def test_numbered_files_are_not_paired(create_files):
    create_files("in/image_2.png in/image_3.png in/im01.png in/im11.png")
    assert [source.right_path for source in find_sources(["in"])] == [None] * 4


def test_two_named_directories_are_paired(create_files):
    create_files("a/1.png b/1.png a/2.png")
    sources = find_sources([], Path("a"), Path("b"))
    assert list(map(str, sources)) == ["a/1.png and b/1.png", "a/2.png"]


def test_every_skipped_entry_is_logged(create_files, caplog):
    create_files("in/a.mpo in/b.cr3 in/.c.png in/more/d.mpo in/left/e.txt in/right/e.txt")
    assert list(map(str, find_sources(["in"]))) == ["in/a.mpo"]
    skipped = ("in/.c.png", "in/b.cr3", "in/left/e.txt", "in/more", "in/right/e.txt")
    assert [message.split(":")[0] for message in caplog.messages] == [
        f"skipped {name}" for name in skipped
    ]


@pytest.mark.parametrize("left_channels", [[0], [1], [0, 1]], ids=["red", "green", "amber"])
def test_anaglyphs_are_distinguished_from_photographs(left_channels):
    left, anaglyph, _ = data.stereo_motorcycle()
    anaglyph = anaglyph.copy()
    anaglyph[..., left_channels] = left[..., left_channels]
    assert is_anaglyph(anaglyph)
    assert not any(map(is_anaglyph, (left, data.astronaut(), np.zeros_like(left))))
