"""The results of testing the models on another data set, from which Table 10 is made."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stereogaze.datasets.labels import Labels
from stereogaze.io.atomic import read_json, write_json


@dataclass(frozen=True)
class CrossDatasetPerformance:
    """One model's correlations with the test scores, signed by which scores are better."""

    algorithm: str
    feature_set: str
    srocc: float
    srocc_low: float
    """With the next field, the bounds of a 95% interval over the test scenes."""
    srocc_high: float
    kendall: float
    lcc: float
    lcc_logistic: float
    far_pairs: int
    """The number of test pairs outside the training data. The correlations include them."""


@dataclass(frozen=True)
class CrossDatasetSummary:
    """The performance of all models on the test set `name`."""

    name: str
    training_labels: Labels
    test_labels: Labels
    training_pair_count: int
    training_scene_count: int
    """The counts of the training set are those without the shared scenes."""
    test_pair_count: int
    test_scene_count: int
    shared_scenes: list[tuple[str, str]]
    """Each scene's name in the training set and in the test set."""
    models: list[CrossDatasetPerformance]

    @classmethod
    def read(cls, path: str | Path) -> Self:
        fields = read_json(path)
        for name in ("training_labels", "test_labels"):
            fields[name] = Labels(**fields[name])
        fields["shared_scenes"] = list(map(tuple, fields["shared_scenes"]))
        fields["models"] = [CrossDatasetPerformance(**model) for model in fields["models"]]
        return cls(**fields)

    def write(self, path: str | Path) -> None:
        write_json(path, dataclasses.asdict(self))

    @property
    def label_columns(self) -> dict[str, str]:
        """The constant columns that describe the test and training scores in a CSV file."""
        training_columns = self.training_labels.to_columns().items()
        return self.test_labels.to_columns() | {f"training_{k}": v for k, v in training_columns}
