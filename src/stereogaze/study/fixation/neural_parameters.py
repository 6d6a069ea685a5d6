"""The arguments of the neural observer's jobs. Importing them loads no numerical library."""

from collections.abc import Mapping
from dataclasses import dataclass

from stereogaze.study.fixation.parameters import FixationTable


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """A named fixation file, and the content hash of each of its images by file name."""

    name: str
    table: FixationTable
    px_per_degree: float
    image_hashes: Mapping[str, str]
