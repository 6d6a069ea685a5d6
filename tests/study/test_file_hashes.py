import os
import time

from stereogaze.study.pipeline import file_hashes, verification


def test_cache_detects_a_replacement_of_equal_size_and_date(tmp_path, monkeypatch):
    monkeypatch.setattr(verification, "_MIN_AGE_NS", -1)
    path, hashes = tmp_path / "image", []
    for text in ("one", "two"):
        time.sleep(0.05)  # longer than a tick of the file system's clock
        path.write_text(text)
        os.utime(path, (1e9, 1e9))
        cache = file_hashes.FileHashCache(tmp_path / "cache")
        hashes.append(cache.get_hash(path))
        cache.save()
    assert hashes[0] != hashes[1]


def test_a_memoized_value_is_recomputed_only_when_its_key_or_files_change(tmp_path):
    path, calls = tmp_path / "table", []

    def count_lines(key):
        cache = file_hashes.FileHashCache(tmp_path / "cache")

        def compute():
            calls.append(cache.get_hash(path))
            return (len(path.read_text().split()),)

        value = cache.memoize(key, compute)
        cache.save()
        return value, len(calls)

    path.write_text("a b")
    assert count_lines("key") == ([2], 1)
    assert count_lines("key") == ([2], 1)
    assert count_lines("other key") == ([2], 2)
    path.write_text("a b c")
    assert count_lines("key") == ([3], 3)
