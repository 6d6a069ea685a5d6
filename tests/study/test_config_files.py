import pytest

from stereogaze.core.errors import InputError
from stereogaze.study.config import Config
from stereogaze.study.pipeline.config_files import check_config_files
from stereogaze.study.project import ROOT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            b"dataset: {manifest: a}\nresults: b\ndataset: {}",
            "dataset is set twice, in lines 1 and 3",
        ),
        (b"dataset:\n  manifest: a\n  'manifest': b", r"key dataset\.manifest is set twice"),
        (b"a: [{b: 1, b: 2}]", r"key a\.b is set twice"),
        (b'{\n\t"results": "a",\n\t"results": "b"\n}', "key results is set twice"),
        ("a: 1\nresults: Müller".encode("cp1252"), "line 2: not UTF-8"),
        ("results: a".encode("utf-16"), "line 1: not UTF-8"),
        ("results: a".encode("utf-16-le"), "save it as UTF-8"),
        (b"a: 1\n\tb: 2", "line 2: invalid YAML"),
        (b"# only a comment", "must hold keys and values"),
    ],
)
def test_an_invalid_file_is_named(tmp_path, content, message):
    path = tmp_path / "overlay.yaml"
    path.write_bytes(content)
    with pytest.raises(InputError, match=rf"overlay\.yaml.*{message}"):
        check_config_files([ROOT / "config/config.yaml", path])


def test_a_byte_order_mark_and_merge_keys_are_valid(tmp_path):
    path = tmp_path / "overlay.yaml"
    path.write_text("a: &base {b: 1}\r\nc: {<<: *base, b: Müller}\r\n", "utf-8-sig")
    assert check_config_files([path, tmp_path / "absent.yaml"]) is None


def test_a_tilde_in_a_path_is_the_home_directory(monkeypatch):
    monkeypatch.setenv("HOME", "/home/user")
    config = Config.parse_mapping({"results": "~/out/", "dataset": {"manifest": "~/a~b.csv"}})
    assert (config.results, config.dataset.manifest) == ("/home/user/out", "/home/user/a~b.csv")
