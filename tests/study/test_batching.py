import numpy as np
import pytest

from stereogaze.datasets.pairs import Pair
from stereogaze.study.pipeline.batching import create_batches, split_batch


@pytest.mark.parametrize("seed", range(5))
def test_adding_a_pair_changes_at_most_one_batch(seed):
    rng = np.random.default_rng(seed)
    ids = {"".join(rng.choice(list("ab01é"), rng.integers(1, 6))) for _ in range(300)}
    pairs = [Pair(name, "", "", "") for name in sorted(ids)]
    after = create_batches(pairs[::-1], 16)
    assert [pair for batch_pairs in after.values() for pair in batch_pairs] == pairs
    assert max(map(len, after.values())) <= 16
    for new_index in rng.permutation(len(pairs))[:20]:
        before = create_batches(pairs[:new_index] + pairs[new_index + 1 :], 16)
        assert sum(after.get(name) != batch_pairs for name, batch_pairs in before.items()) <= 1


@pytest.mark.parametrize(
    ("size", "batch_count", "expected_count"),
    [(80, 2, 8), (100, 1, 10), (87, 3, 4), (19, 1, 1), (100, 5, 1)],
)
def test_parts_partition_a_batch_in_order(size, batch_count, expected_count):
    items = tuple(range(size))
    parts = split_batch("batch-a", items, batch_count, job_count=16)
    assert [*part for part in parts.values()] == list(items)
    assert len(parts) == expected_count
    assert max(map(len, parts.values())) - min(map(len, parts.values())) <= 1
    assert ("batch-a" in parts) == (expected_count == 1)
