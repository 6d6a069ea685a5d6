"""Stereo pairs of a rated data set, and the batches that jobs process."""

from dataclasses import dataclass
from typing import NamedTuple


class Pair(NamedTuple):
    """A pair's id, its scene, and the paths of its views and optional ground-truth disparity.

    If `right` is None, the file `left` holds both views, in `layout` or in one that it declares.
    """

    id: str
    scene: str
    left: str
    right: str | None
    truth: str | None = None
    layout: str | None = None
    is_verified: bool = False
    """Whether a user has inspected the pair, which exempts it from the content checks."""

    @property
    def view_paths(self) -> tuple[str, ...]:
        return (self.left,) if self.right is None else (self.left, self.right)


@dataclass(frozen=True)
class Batch:
    """Pairs sorted by id, and the width to which they are resampled.

    Snakemake does not track a dataclass, so moving a data set reruns nothing. Rules track hashes
    of the files instead.
    """

    pairs: tuple[Pair, ...]
    width_px: int
    bit_depth: int | None = None
    """The significant bits of every 16-bit file of the set that declares none."""
