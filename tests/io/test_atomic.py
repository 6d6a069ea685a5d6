import pytest

from stereogaze.io.atomic import find_available_path, open_atomic


def test_failed_write_preserves_the_existing_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(OSError, match=r"table\.csv"), open_atomic(path) as file:
        file.write(b"incomplete")
        raise OSError(28, "No space left on device")
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]


def test_available_path_is_unused_with_every_suffix(tmp_path):
    (tmp_path / "a.left").touch()
    (tmp_path / "a-2.right").touch()
    assert find_available_path(tmp_path, "a", ".left").name == "a-2.left"
    assert find_available_path(tmp_path, "a", ".left", ".right").name == "a-3.left"
    assert find_available_path(tmp_path, "\udcff.a", ".png").name == "_.a.png"
