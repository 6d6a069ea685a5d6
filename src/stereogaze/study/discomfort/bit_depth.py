"""One bit depth for all 16-bit files of a data set that declare none."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from stereogaze.datasets.pairs import Pair
from stereogaze.study.pipeline.file_hashes import FileHashCache
lazy from stereogaze.io.image_headers import has_wide_samples
lazy from stereogaze.io.images import decode_image, select_bit_depth

_MAX_UNUSED_BITS = 3  # with more, a view keeps at most 16 of its 256 grey levels
_MAX_DARK_FRACTION = 0.2  # more such pairs indicate files of two depths


class SetBitDepth(NamedTuple):
    """The depth of a set, or None if no file needs one, and errors by id if depths are mixed."""

    bit_depth: int | None
    errors: dict[str, str]


def get_pair_bit_depth(pair: Pair, file_hashes: FileHashCache) -> int | None:
    """Return the depth that holds the samples of the pair's files that declare none, if any."""
    depths = (
        file_hashes.get_property(path, "undeclared_bit_depth", partial(_infer_file_depth, path))
        for path in pair.view_paths
    )
    return max(filter(None, depths), default=None)


def select_set_bit_depth(depths: Mapping[Pair, int | None]) -> SetBitDepth:
    """Select the largest of the results of `get_pair_bit_depth`."""
    bit_depth = max(filter(None, depths.values()), default=None)
    errors = {
        pair.id: f"its samples use {depth} bits, but other 16-bit files of the set use "
        f"{bit_depth}; save all at one depth, or mark the row as verified if it is that dark"
        for pair, depth in depths.items()
        if depth and bit_depth and bit_depth - depth > _MAX_UNUSED_BITS and not pair.is_verified
    }
    return SetBitDepth(bit_depth, errors if len(errors) > _MAX_DARK_FRACTION * len(depths) else {})


def _infer_file_depth(path: str) -> int | None:
    if not has_wide_samples(path):
        return None
    image = decode_image(path)
    return None if image.declared_bit_depth else select_bit_depth([image])
