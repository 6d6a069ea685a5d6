"""The cache of a run, and the views and maps that jobs take from it."""

import os
import tempfile

import numpy as np
import pytest
from small_study import add_pair

from stereogaze.core.errors import InputError
from stereogaze.datasets.loading import load_views
from stereogaze.datasets.pairs import Batch, Pair
from stereogaze.disparity.estimate import estimate_disparity
from stereogaze.disparity.registry import MatcherFunction
from stereogaze.io.arrays import read_record
from stereogaze.study.discomfort import cached_views, stored_maps
from stereogaze.study.discomfort.matching import match_batch
from stereogaze.study.pipeline import run_cache
from stereogaze.study.project import RUN_CACHE_VARIABLE


@pytest.fixture
def shared_cache(monkeypatch):
    with tempfile.TemporaryFile() as file:
        monkeypatch.setenv(RUN_CACHE_VARIABLE, str(file.fileno()))
        run_cache.get_run_cache.cache_clear()
        yield run_cache.get_run_cache()
        run_cache.get_run_cache.cache_clear()


@pytest.fixture
def pair_batch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "views").mkdir(exist_ok=True)
    return Batch((Pair(*add_pair(tmp_path, "a", "scene", 1, 3)[:4]),), 128)


def test_arrays_are_read_back_or_absent_even_if_keys_collide(shared_cache, monkeypatch):
    monkeypatch.setattr(run_cache, "_ENTRY_COUNT", 8)
    rng = np.random.default_rng(0)
    arrays = [rng.integers(0, 256, rng.integers(1, 9, n % 3 + 1), np.uint8).T for n in range(30)]
    for index, array in enumerate(arrays):
        assert shared_cache.read_array(str(index)) is None
        shared_cache.write_array(str(index), array)
        assert np.array_equal(shared_cache.read_array(str(index)), array)
    found = {i: a for i in range(30) if (a := shared_cache.read_array(str(i))) is not None}
    assert 0 < len(found) <= 8
    assert all(np.array_equal(array, arrays[index]) for index, array in found.items())


def test_a_full_cache_ignores_an_array(shared_cache, monkeypatch):
    monkeypatch.setattr(run_cache, "_MAX_DISK_FRACTION", 0)
    shared_cache.write_array("key", np.ones(3, np.uint8))
    assert shared_cache.read_array("key") is None


def test_a_pair_is_decoded_once_per_content_and_width(
    shared_cache, pair_batch, tmp_path, monkeypatch
):
    decoded_widths = []

    def load_and_count(pair, pair_batch):
        decoded_widths.append(pair_batch.width_px)
        return load_views(pair, pair_batch)

    def assert_views_are_current(pair_batch):
        expected = load_views(pair_batch.pairs[0], pair_batch)
        assert np.array_equal(
            cached_views.load_cached_views(pair_batch.pairs[0], pair_batch), expected
        )
        assert np.array_equal(
            cached_views.load_cached_left_view(pair_batch.pairs[0], pair_batch), expected[0]
        )

    monkeypatch.setattr(cached_views, "load_views", load_and_count)
    for width in (128, 128, 64):
        assert_views_are_current(Batch(pair_batch.pairs, width))
    add_pair(tmp_path, "a", "scene", 1, -3)
    os.utime(pair_batch.pairs[0].left, (1e9, 1e9))
    assert_views_are_current(pair_batch)
    assert decoded_widths == [128, 64, 128]


def store_dsad_map(pair_batch):
    matcher = MatcherFunction("dsad", options={"window": 5})
    match_batch(
        "maps.arrow", batch=pair_batch, matcher=matcher, search_range=(-9, 7), alignment="none"
    )
    views = load_views(pair_batch.pairs[0], pair_batch)
    return read_record("maps.arrow"), estimate_disparity(*views, "dsad", (-9, 7), window=5)


def test_a_dsad_map_is_recomputed_exactly_or_refused(pair_batch, tmp_path):
    record, expected = store_dsad_map(pair_batch)
    assert "disparity" not in record
    restored = stored_maps.restore_map_record(record, pair_batch.pairs[0], pair_batch)
    assert restored.keys() == {"disparity"}
    assert restored["disparity"].tobytes() == expected.tobytes()
    add_pair(tmp_path, "a", "scene", 1, -3)
    with pytest.raises(InputError, match="map of 'a' differs"):
        stored_maps.restore_map_record(record, pair_batch.pairs[0], pair_batch)


def test_a_cached_dsad_map_is_not_recomputed(shared_cache, pair_batch, monkeypatch):
    record, expected = store_dsad_map(pair_batch)
    monkeypatch.setattr(stored_maps, "estimate_disparity", None)
    restored = stored_maps.restore_map_record(record, pair_batch.pairs[0], pair_batch)
    assert restored["disparity"].tobytes() == expected.tobytes()
