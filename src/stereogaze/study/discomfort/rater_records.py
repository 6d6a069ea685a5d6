"""The outcome of screening the raters, from which the tables take their ceiling and notes."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stereogaze.core.text import format_names
from stereogaze.io.atomic import read_json, write_json


@dataclass(frozen=True)
class RaterResult:
    """One rater's correlations with the mean ratings; None if they could not be computed."""

    rater: str
    rating_count: int
    srocc: float | None
    lcc: float | None
    is_dropped: bool
    reason: str


@dataclass(frozen=True)
class RaterAgreement:
    """The SROCC between halves of the raters, and the ceiling that it sets for any model.

    The ceiling's statistics over the splits have the field names of `ModelPerformance`.
    """

    split_half_srocc: float
    srocc_mean: float
    srocc_median: float
    srocc_std: float
    lcc_mean: float
    lcc_median: float
    lcc_std: float

    @property
    def note(self) -> str:
        return (
            f"Random halves of the raters agree with an SROCC of {self.split_half_srocc:.3f}, "
            f"which gives a ceiling of {self.srocc_mean:.3f} for a model's SROCC."
        )


@dataclass(frozen=True)
class RaterSummary:
    """The result for each rater, and the agreement of those who were retained."""

    raters: list[RaterResult]
    threshold: float | None
    """The correlation below which a rater is dropped; None without screening."""
    alpha: float | None
    """The level of the test that a dropped rater must also fail; None without that test."""
    agreement: RaterAgreement | None
    ignored_ids: list[str]
    """The ids in the sheet that the manifest lacks."""

    @classmethod
    def read(cls, path: str | Path) -> Self:
        fields = read_json(path)
        fields["raters"] = [RaterResult(**rater) for rater in fields["raters"]]
        fields["agreement"] = fields["agreement"] and RaterAgreement(**fields["agreement"])
        return cls(**fields)

    def write(self, path: str | Path) -> None:
        write_json(path, dataclasses.asdict(self))

    @property
    def note(self) -> str:
        """The sentences that state below a table how the scores were derived."""
        dropped_count = sum(rater.is_dropped for rater in self.raters)
        test = "" if self.alpha is None else f", with a significance test at {self.alpha:g},"
        sentences = [
            f"The {len(self.raters)} raters were not screened."
            if self.threshold is None
            else f"Screening by the correlation method of ITU-R BT.500{test} dropped "
            f"{dropped_count} of {len(self.raters)} raters."
        ]
        if self.agreement:
            sentences.append(self.agreement.note)
        if self.ignored_ids:
            ids = format_names(self.ignored_ids)
            sentences.append(f"Ratings of ids that the manifest lacks were ignored: {ids}.")
        return " ".join(sentences)
