"""The study's pairs: validated, hashed and batched before any job starts."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_PIXELS
from stereogaze.core.progress import track_progress
from stereogaze.core.validation import check_equal_sizes
from stereogaze.datasets.manifest import join_row_errors, read_manifest
from stereogaze.datasets.pairs import Batch, Pair
from stereogaze.datasets.synthetic.layout import HEIGHT, WIDTH, list_scene_pairs
from stereogaze.study.discomfort.bit_depth import get_pair_bit_depth, select_set_bit_depth
from stereogaze.study.discomfort.config import BuiltinDatasetConfig, DatasetConfig
from stereogaze.study.discomfort.paths import format_set_prefix
from stereogaze.study.discomfort.records import Scores
from stereogaze.study.pipeline.batching import create_batches, split_batch
from stereogaze.study.pipeline.file_hashes import FileHashCache
from stereogaze.study.pipeline.fingerprints import hash_value
from stereogaze.study.pipeline.parameters import TrackedBy
from stereogaze.study.pipeline.run import RunContext
lazy from stereogaze.io.stereo.headers import read_view_size

# The jobs of each slow stage in a small set, in proportion to its time. Other stages have one job
# per batch, as has a user's function, which may be slow to load.
_JOB_COUNTS = {"inspection": 16, "gaze": 8, "dflow": 16, "dssim": 4, "sgbm": 4, "sgm": 4}


@dataclass(frozen=True)
class _PairFiles:
    """The pairs, sorted by id, with the hashes of their files by id."""

    pairs: list[Pair]
    view_hashes: dict[str, str]
    truth_hashes: dict[str, str]
    sizes: list[tuple[int, int]]
    scores: Scores | None = None
    row_numbers: dict[str, int] = field(default_factory=dict)
    bit_depth: int | None = None


class RatedSet:
    """The manifest's pairs or, without a manifest, the built-in pairs in `builtin_directory`.

    A test set has a `name`, and the `width_px` of the training set.
    """

    def __init__(
        self,
        config: DatasetConfig,
        run: RunContext,
        display: Display,
        builtin_directory: str = "",
        *,
        name: str | None = None,
        width_px: int | None = None,
    ) -> None:
        self.name, self.prefix = name, format_set_prefix(name)
        self.labels, self.display, self.ratings = config.to_labels(), display, config.ratings
        sheet = config.ratings.sheet
        self.ratings_hash = run.file_hashes.get_hash(sheet) if sheet else None
        self.is_builtin = config.manifest is None
        files = (
            _list_builtin_pairs(config.builtin, builtin_directory)
            if config.manifest is None
            else _list_manifest_pairs(config.manifest, run.file_hashes, has_scores=not sheet)
        )
        self.pairs = files.pairs
        self.view_hashes, self.truth_hashes = files.view_hashes, files.truth_hashes
        self.scores = files.scores
        """None for the built-in set and for raw ratings, whose scores a job computes."""
        self.row_numbers = files.row_numbers
        self.bit_depth = files.bit_depth
        width_counts = Counter(width for width, _ in files.sizes)
        self.own_width_px = config.width_px or min(
            width_counts, key=lambda w: (-width_counts[w], w)
        )
        """The working width in the set's own study."""
        self.width_px = width_px or self.own_width_px
        self.max_pixels = max(
            max(width * height, self.width_px * round(height * self.width_px / width))
            for width, height in files.sizes
        )
        """The size of the largest view, as stored or as resampled."""
        if self.max_pixels > MAX_PIXELS:
            raise InputError(
                f"config key dataset.width_px: at {self.width_px} px a view exceeds the limit of "
                f"{MAX_PIXELS:,} pixels"
            )
        batches = create_batches(self.pairs, run.batch_size)
        suffix = f"_{hash_value(name)[:10]}" if name else ""
        self.batches = {
            f"{key}{suffix}": Batch(pairs, self.width_px, self.bit_depth)
            for key, pairs in batches.items()
        }
        self.parts = self.batches | {
            part: replace(batch, pairs=pairs)
            for stage in _JOB_COUNTS
            for key, batch in self.batches.items()
            for part, pairs in self._split_batch(stage, key).items()
        }
        """The pairs of every job, by the wildcard `batch`: each batch, and each part of one."""

    @property
    def scenes(self) -> dict[str, str]:
        """Each pair's scene, by id."""
        return {pair.id: pair.scene for pair in self.pairs}

    @property
    def content_key(self) -> list[object]:
        """The hashes and values that identify the user's data."""
        scores = self.ratings_hash or vars(self.scores or self.display)
        return [self.view_hashes, self.truth_hashes, scores]

    @property
    def has_truth(self) -> bool:
        return len(self.truth_hashes) == len(self.pairs)

    def list_parts(self, stage: str, batch: str | None = None) -> list[str]:
        """Return the parts, in order, into which `stage` splits `batch` or else every batch."""
        return [*self._split_batch(stage, name) for name in ([batch] if batch else self.batches)]

    def list_overlapping_parts(self, stage: str, part: str) -> list[str]:
        """Return the parts of `stage` that share a pair with `part`, which is of any stage."""
        pairs = set(self.parts[part].pairs)
        batch = part if part in self.batches else part.rpartition("_")[0]
        return [p for p in self.list_parts(stage, batch) if pairs.intersection(self.parts[p].pairs)]

    def track_batch(self, name: str, other_hashes: Mapping[str, str] | None = None) -> TrackedBy:
        """Return a batch or part as an argument, tracked by its ids, width, depth and files.

        `other_hashes` holds, by id, the hash of a further file that the job reads.
        """
        ids = [pair.id for pair in self.parts[name].pairs]
        hashes = [(i, self.view_hashes[i], other_hashes and other_hashes[i]) for i in ids]
        return TrackedBy(self.parts[name], [self.width_px, self.bit_depth, hashes])

    def _split_batch(self, stage: str, name: str) -> dict[str, tuple[Pair, ...]]:
        pairs = self.batches[name].pairs
        return split_batch(name, pairs, len(self.batches), _JOB_COUNTS.get(stage, 1))


def _list_builtin_pairs(config: BuiltinDatasetConfig, directory: str) -> _PairFiles:
    pairs = sorted([*list_scene_pairs(directory, scene) for scene in range(config.scenes)])
    hashes = {pair.id: f"seed {config.seed}" for pair in pairs}
    return _PairFiles(pairs, hashes, hashes, [(WIDTH, HEIGHT)])


def _list_manifest_pairs(
    manifest_path: str, file_hashes: FileHashCache, *, has_scores: bool
) -> _PairFiles:
    rows = read_manifest(manifest_path, has_scores=has_scores)
    pairs = [row.pair for row in rows]
    scores = Scores([p.id for p in pairs], [p.scene for p in pairs], [row.mos for row in rows])
    files = _PairFiles(pairs, {}, {}, [], scores, {row.pair.id: row.row_number for row in rows})
    errors, bit_depths = {}, {}
    for pair in track_progress(pairs, "Checking images"):
        try:
            files.sizes.append(_get_view_size(pair, file_hashes))
            files.view_hashes[pair.id] = _hash_views(pair, file_hashes)
            bit_depths[pair] = get_pair_bit_depth(pair, file_hashes)
            if pair.truth:
                files.truth_hashes[pair.id] = file_hashes.get_hash(pair.truth)
        except InputError as error:
            errors[pair.id] = str(error)
    bit_depth, depth_errors = select_set_bit_depth(bit_depths)
    if errors := depth_errors | errors:
        numbered_errors = sorted((files.row_numbers[i], i, error) for i, error in errors.items())
        lines = [f"{manifest_path}, row {n} (id {i!r}): {error}" for n, i, error in numbered_errors]
        raise InputError(join_row_errors(lines))
    return replace(files, scores=scores if has_scores else None, bit_depth=bit_depth)


def _get_view_size(pair: Pair, file_hashes: FileHashCache) -> tuple[int, int]:
    if pair.right is None:
        width, height = file_hashes.get_property(
            pair.left, f"view_size {pair.layout}", lambda: read_view_size(pair.left, pair.layout)
        )
        return width, height
    size = file_hashes.get_image_size(pair.left)
    check_equal_sizes(size, file_hashes.get_image_size(pair.right))
    return size


def _hash_views(pair: Pair, file_hashes: FileHashCache) -> str:
    """Identify the views' content. The name of a stereo file can declare its layout."""
    hashes = " ".join(map(file_hashes.get_hash, pair.view_paths))
    return hashes if pair.right else f"{hashes} {pair.layout} {os.path.basename(pair.left)}"
