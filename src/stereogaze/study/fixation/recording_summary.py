"""What planning needs of a fixation file, cached so that an unchanged file is parsed only once."""

from dataclasses import asdict, dataclass
from typing import Any

from stereogaze.study.fixation.parameters import FixationTable
from stereogaze.study.pipeline.file_hashes import FileHashCache
from stereogaze.study.pipeline.fingerprints import hash_code, hash_value
lazy from stereogaze.datasets.eye_tracking.reader import read_recordings


@dataclass(frozen=True, kw_only=True)
class RecordingSummary:
    """The image names and counts of a fixation file."""

    image_names: list[str]
    fixation_count: int
    max_scanpath_length: int
    has_order: bool
    content_hash: str
    """The hash of the parsed fixations, which does not depend on the order of the rows."""


def summarize_recordings(table: FixationTable, file_hashes: FileHashCache) -> RecordingSummary:
    """Validate and summarise `table`, unless it, its images and the reader are unchanged."""

    def parse_table() -> dict[str, Any]:
        file_hashes.get_hash(table.path)
        recordings = read_recordings(
            table.path, table.image_directory, table.options, file_hashes.get_image_size
        )
        lengths = [len(scanpath) for trial in recordings.paths.values() for scanpath in trial]
        summary = RecordingSummary(
            image_names=list(recordings.paths),
            fixation_count=sum(lengths),
            max_scanpath_length=max(lengths),
            has_order=recordings.has_order,
            content_hash=hash_value(vars(recordings)),
        )
        return vars(summary)

    key = [asdict(table), hash_code(__name__)]
    return RecordingSummary(**file_hashes.memoize(key, parse_table))
