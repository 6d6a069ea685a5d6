"""The results of a discomfort study, from which its tables and figures are made."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stereogaze.datasets.labels import Labels
from stereogaze.features.registry import get_feature_set_title
from stereogaze.io.atomic import read_json, write_json
from stereogaze.study.discomfort.rater_records import RaterAgreement
from stereogaze.study.discomfort.records import ModelKey, Scores
from stereogaze.study.discomfort.timings import MatcherCosts

BASELINE_FEATURE_SET = "disparity"
FULL_FEATURE_SET = "disparity+um+nss"
STANDALONE_FEATURE_SETS = ("um", "nss", "um+nss")
"""UM and NSS without the disparity features, as in Table 6."""


@dataclass(frozen=True)
class ModelPerformance:
    """One model's statistics over the splits. The fields are the columns of performance.csv."""

    algorithm: str
    feature_set: str
    srocc_mean: float
    srocc_median: float
    srocc_std: float
    lcc_mean: float
    lcc_median: float
    lcc_std: float
    lcc_logistic_mean: float
    lcc_logistic_median: float
    lcc_logistic_std: float
    kendall_mean: float
    kendall_median: float
    kendall_std: float
    rmse_mean: float
    rmse_median: float
    rmse_std: float
    srocc_pooled: float
    """The SROCC of each pair's mean prediction. The next two fields bound its 95% interval."""
    srocc_low: float
    srocc_high: float
    splits: int
    constant_splits: int
    """The number of splits in which all predictions were equal."""

    @property
    def key(self) -> ModelKey:
        return ModelKey(self.algorithm, self.feature_set)

    @property
    def feature_set_title(self) -> str:
        return get_feature_set_title(self.feature_set)

    @property
    def display_name(self) -> str:
        return f"{self.algorithm}: {self.feature_set_title}"


@dataclass(frozen=True)
class ModelComparison:
    """The mean squared error of a model minus that of its baseline, with a 95% interval."""

    model_index: int
    baseline_index: int
    mse_difference: float
    low: float | None
    """The interval's bounds are None if too few scenes were tested."""
    high: float | None
    p_value: float


@dataclass(frozen=True)
class StudySummary:
    """The statistics of all models. `predictions`, `f_tests` and `comparisons` index `models`."""

    labels: Labels
    pair_count: int
    scene_count: int
    resample_count: int
    models: list[ModelPerformance]
    f_tests: list[list[str]]
    """"1" if the row's residual variance is significantly lower, "0" if higher, otherwise "-"."""
    comparisons: list[ModelComparison]
    tested_scores: Scores
    """The pairs that at least one split tested."""
    predictions: list[list[float]]
    """Each model's mean prediction for each pair of `tested_scores`."""
    data_note: str = ""
    """The sentences that state how the pairs were prepared and the raters screened."""
    rater_agreement: RaterAgreement | None = None
    """The ceiling that the raters' agreement sets; None without raw ratings."""

    @classmethod
    def read(cls, path: str | Path) -> Self:
        fields = read_json(path)
        fields["labels"] = Labels(**fields["labels"])
        fields["models"] = [ModelPerformance(**model) for model in fields["models"]]
        fields["comparisons"] = [ModelComparison(**item) for item in fields["comparisons"]]
        fields["tested_scores"] = Scores(**fields["tested_scores"])
        if agreement := fields["rater_agreement"]:
            fields["rater_agreement"] = RaterAgreement(**agreement)
        return cls(**fields)

    def write(self, path: str | Path) -> None:
        write_json(path, dataclasses.asdict(self))


@dataclass(frozen=True)
class StudyResults:
    """The summary of the models, and the costs by matcher name."""

    summary: StudySummary
    matcher_costs: Mapping[str, MatcherCosts]

    @classmethod
    def read(cls, summary_path: str, cost_paths: Iterable[str], matchers: Iterable[str]) -> Self:
        """Read the records. `cost_paths` has one path for each of `matchers`."""
        costs = dict(zip(matchers, map(MatcherCosts.read, cost_paths), strict=True))
        return cls(StudySummary.read(summary_path), costs)

    @property
    def models(self) -> list[ModelPerformance]:
        return self.summary.models

    @property
    def label_note(self) -> str:
        """The sentences that describe the scores below a table or figure."""
        return self.summary.labels.note

    @property
    def table_note(self) -> str:
        """The sentences that end every table's note."""
        return f"{self.summary.data_note} {self.label_note}".lstrip()

    @property
    def label_columns(self) -> dict[str, str]:
        """The columns that describe the scores in a table's CSV file."""
        labels = self.summary.labels
        origin = "model-labelled" if labels.origin == "model" else "human"
        return labels.to_columns() | {"labels": origin}

    @functools.cached_property
    def _model_indices(self) -> dict[ModelKey, int]:
        return {model.key: index for index, model in enumerate(self.models)}

    def find_model(self, algorithm: str, feature_set: str) -> ModelPerformance | None:
        """Return a model's performance, or None if the study did not evaluate it."""
        index = self._model_indices.get(ModelKey(algorithm, feature_set))
        return None if index is None else self.models[index]

    def get_predictions(self, model: ModelPerformance) -> list[float]:
        return self.summary.predictions[self._model_indices[model.key]]

    def get_f_test(self, model: ModelPerformance, baseline: ModelPerformance) -> str:
        """Return the entry of `StudySummary.f_tests` with `model` as its row."""
        indices = self._model_indices
        return self.summary.f_tests[indices[model.key]][indices[baseline.key]]
