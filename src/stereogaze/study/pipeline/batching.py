"""Stable assignment of pairs and images to batches."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Protocol

_MIN_PART_SIZE = 10
_MAX_SPLIT_BATCH_COUNT = 4


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


def create_batches[T: _Identified](items: Iterable[T], max_size: int) -> dict[str, tuple[T, ...]]:
    """Group `items` into named batches of at most `max_size` that depend only on the set of ids.

    A group is split by the next bit of its ids until it is small enough, so an item that is added
    or removed changes its own batch and no other.
    """
    items_by_key = {_encode_bits(item.id): item for item in items}

    def split_keys(keys: list[str], depth: int) -> Iterator[tuple[str, tuple[T, ...]]]:
        if len(keys) <= max_size:
            name = hashlib.sha256(f"{depth}:{keys[0][:depth]}".encode()).hexdigest()[:10]
            yield f"batch-{name}", tuple(items_by_key[key] for key in keys)
            return
        while keys[0][depth] == keys[-1][depth]:
            depth += 1
        for bit in "01":
            yield from split_keys([key for key in keys if key[depth] == bit], depth + 1)

    return dict(split_keys(sorted(items_by_key), 0))


def split_batch[T](
    name: str, items: tuple[T, ...], batch_count: int, job_count: int
) -> dict[str, tuple[T, ...]]:
    """Split one of `batch_count` batches into named parts, for about `job_count` parts in all.

    This gives a small set's slow stages enough jobs for many cores. The batches of a larger set
    stay whole, so that they do not depend on each other.
    """
    share = job_count >> (batch_count - 1).bit_length()
    part_count = min(share, len(items) // _MIN_PART_SIZE)
    if part_count <= 1 or batch_count > _MAX_SPLIT_BATCH_COUNT:
        return {name: items}
    bounds = [len(items) * index // part_count for index in range(part_count + 1)]
    return {
        f"{name}_{index + 1}of{part_count}": items[bounds[index] : bounds[index + 1]]
        for index in range(part_count)
    }


def _encode_bits(name: str) -> str:
    """Encode `name` in a prefix-free binary code that preserves the sort order."""
    return "".join(f"1{byte:08b}" for byte in name.encode()) + "0"
