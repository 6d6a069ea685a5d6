"""The job that collects one matcher's processor times and accuracy."""

import dataclasses
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stereogaze.study.discomfort.records import BatchFeatures, MatcherAccuracy, MatchingTimes
from stereogaze.study.pipeline.records import JsonRecord


@dataclass(frozen=True)
class MatcherCosts(JsonRecord):
    """One matcher's row of Table 2. A value is None if the study did not measure it."""

    seconds: float | None = None
    """The median processor time to match one pair."""
    um_nss_seconds: float | None = None
    """The median processor time to extract the paper's features from one pair."""
    bad_percent: float | None = None
    scenes: list[str] = dataclasses.field(default_factory=list)
    """The Middlebury scenes on which `bad_percent` was measured."""


def collect_matcher_costs(
    matching_paths: Iterable[str], feature_paths: Iterable[str], accuracy_paths: Sequence[str]
) -> MatcherCosts:
    """Combine the records of all batches. `accuracy_paths` is empty for supplied maps."""
    return MatcherCosts(
        seconds=_compute_median_seconds(map(MatchingTimes.read, matching_paths)),
        um_nss_seconds=_compute_median_seconds(map(BatchFeatures.read, feature_paths)),
        **(vars(MatcherAccuracy.read(accuracy_paths[0])) if accuracy_paths else {}),
    )


def _compute_median_seconds(records: Iterable[MatchingTimes | BatchFeatures]) -> float | None:
    seconds = [*record.seconds for record in records]
    return statistics.median(seconds) if seconds else None
