"""The records of disparity maps. The maps of `dsad` are recomputed instead of stored.

They hardly compress, and computing one takes about as long as decoding its pair. A local run keeps
them in its cache.
"""

import hashlib
import json

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.datasets.pairs import Batch, Pair
from stereogaze.disparity.registry import MatcherFunction
from stereogaze.disparity.search_range import SearchRange
from stereogaze.io.arrays import ArrayRecord, deserialize_record, serialize_record
from stereogaze.study.discomfort.matched_views import load_matched_views
from stereogaze.study.pipeline.run_cache import get_run_cache
lazy from stereogaze.disparity.estimate import estimate_disparity

_RECOMPUTED_MATCHER = "dsad"


def reduce_map_record(
    record: ArrayRecord, matcher: MatcherFunction, search_range: SearchRange | None
) -> ArrayRecord:
    """Return the record to store: for `dsad`, with a `recipe` in place of the `disparity`."""
    if matcher.function != _RECOMPUTED_MATCHER:
        return record
    recipe = json.dumps([search_range, matcher.options, _cache_record(record)])
    return _remove_array(record, "disparity") | {"recipe": np.array(recipe.encode())}


def restore_map_record(record: ArrayRecord, pair: Pair, batch: Batch) -> ArrayRecord:
    """Invert `reduce_map_record`. Any record without a `recipe` is returned unchanged."""
    if "recipe" not in record:
        return record
    search_range, options, checksum = json.loads(record["recipe"].item())
    if (cache := get_run_cache()) and (content := cache.read_array(checksum)) is not None:
        return deserialize_record(content.data)
    views = load_matched_views(pair, batch, record)
    disparity = estimate_disparity(*views, _RECOMPUTED_MATCHER, search_range, **options)
    restored = _remove_array(record, "recipe") | {"disparity": disparity}
    if _cache_record(restored) != checksum:
        raise InputError(
            f"the {_RECOMPUTED_MATCHER} map of {pair.id!r} differs from the one that rule match "
            "computed; run the workflow with --forcerun match"
        )
    return restored


def _cache_record(record: ArrayRecord) -> str:
    """Add `record` to the run's cache, and return its checksum, which is the key."""
    content = serialize_record(record)
    checksum = hashlib.sha256(content).hexdigest()
    if cache := get_run_cache():
        cache.write_array(checksum, np.frombuffer(content, np.uint8))
    return checksum


def _remove_array(record: ArrayRecord, name: str) -> ArrayRecord:
    return {key: array for key, array in record.items() if key != name}
