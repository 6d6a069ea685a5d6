"""The records that the jobs of the discomfort study exchange as JSON files."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from stereogaze.disparity.registry import MAX_VERTICAL_OFFSET_PX
from stereogaze.io.atomic import read_json, write_json
from stereogaze.study.pipeline.records import JsonRecord


class ModelKey(NamedTuple):
    """A model: a feature set on one matcher's maps."""

    algorithm: str
    feature_set: str


@dataclass(frozen=True)
class Scores(JsonRecord):
    """The id, scene and mean opinion score of each pair, sorted by id."""

    ids: list[str]
    scenes: list[str]
    mos: list[float]


@dataclass(frozen=True)
class PairInspection:
    """The measurements of one pair at the working width. None marks one that was not possible."""

    quantiles: list[float] | None
    """The result of `disparity_quantiles`."""
    vertical_offset_px: float | None
    plane: list[float] | None
    """The fields of the `VerticalDisparityPlane`, if the offset is large enough to correct."""
    view_correlation: float | None
    has_identical_views: bool
    order_evidence: float
    """Positive for the correct order of the views, and negative for swapped views."""


@dataclass(frozen=True)
class BatchInspection:
    """The measurements of a batch's pairs by id, in the order of the batch."""

    pairs: dict[str, PairInspection]

    @classmethod
    def read(cls, path: str | Path) -> Self:
        return cls({name: PairInspection(**fields) for name, fields in read_json(path).items()})

    def write(self, path: str | Path) -> None:
        write_json(path, {name: vars(inspection) for name, inspection in self.pairs.items()})


@dataclass(frozen=True)
class InspectionFindings(JsonRecord):
    """The result of inspecting all pairs. The study stops on `problems` or `range_error`."""

    problems: dict[str, list[str]]
    range_error: str | None
    fractions_outside: dict[str, float | None]
    """Each pair's fraction of disparities outside the search range."""
    offset_count: int
    """The number of pairs whose median vertical offset exceeds `MAX_VERTICAL_OFFSET_PX`."""
    aligns_views: bool
    verified_count: int
    bit_depth: int | None
    """The depth inferred for 16-bit files that declare none; None without such files."""

    @property
    def note(self) -> str:
        """The sentences that state below a table how the pairs were prepared."""
        pairs = f"{self.offset_count} of {len(self.fractions_outside)} pairs"
        offset = f"a median vertical offset over {MAX_VERTICAL_OFFSET_PX} px"
        sentences = [
            f"{pairs} were aligned before matching, for {offset}."
            if self.aligns_views
            else f"No pair was aligned; {pairs} have {offset}."
        ]
        if self.bit_depth:
            sentences.append(f"16-bit files were read as {self.bit_depth}-bit data.")
        if self.verified_count:
            sentences.append(f"Pairs marked as verified, and not checked: {self.verified_count}.")
        return " ".join(sentences)


@dataclass(frozen=True)
class MatchingTimes(JsonRecord):
    """The processor seconds of each pair of a batch; empty for supplied maps."""

    seconds: list[float]


@dataclass(frozen=True)
class MatcherAccuracy(JsonRecord):
    """The mean percentage of bad pixels over the named Middlebury scenes."""

    scenes: list[str]
    bad_percent: float


@dataclass(frozen=True)
class BatchFeatures(JsonRecord):
    """One extractor's features by pair id and name, and the processor seconds of each pair."""

    rows: dict[str, dict[str, float]]
    seconds: list[float] = dataclasses.field(default_factory=list)
    custom_group: str | None = None


@dataclass(frozen=True)
class ModelEvaluation(JsonRecord):
    """One model's cross-validation, and its regression on all pairs."""

    splits: dict[str, list[float]]
    """The value of each measure in each split."""
    predicted: list[float | None]
    """Each pair's mean prediction; None if no split tested it."""
    features: list[str]
    regression: dict[str, Any]
