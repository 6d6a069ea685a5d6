"""The records that the fixation study's jobs exchange as files."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from stereogaze.fixation.metrics.names import CEILING
from stereogaze.fixation.metrics.records import Trial, TrialScores
from stereogaze.io.atomic import read_json, write_json
from stereogaze.study.pipeline.records import JsonRecord

RESEEDED = "none"
"""The codec of the control condition in which only the seed changes; its quality is 0."""


@dataclass(frozen=True, kw_only=True)
class SearchExample:
    """One scanpath of each of `STRATEGIES`, which index the first axis of the last 3 arrays."""

    thumbnail: np.ndarray
    size: np.ndarray
    """The width and height of the original image."""
    patch_px: np.ndarray
    response: np.ndarray
    scanpaths: np.ndarray
    last_priors: np.ndarray
    last_rewards: np.ndarray


@dataclass(frozen=True, kw_only=True)
class NoiseExample(SearchExample):
    """The data of Figures 2 and 4."""

    visibility: np.ndarray


@dataclass(frozen=True, kw_only=True)
class ImageExample(SearchExample):
    """The data of Figures 3, 5 and 6 for the pristine or for the compressed image."""

    contrast: np.ndarray
    luminance: np.ndarray
    entropy: np.ndarray
    brisque: np.ndarray
    zoom: np.ndarray
    zoom_box: np.ndarray
    """The left, top, width and height of `zoom` in pixels."""


@dataclass(frozen=True, kw_only=True)
class ScanpathStatistics:
    """Means over the fixations on one image. The dictionaries are keyed by strategy."""

    response: dict[str, float]
    contrast: dict[str, float]
    border_distance_px: dict[str, float]
    saccade_length_px: dict[str, float]
    agreement: float
    """The fraction of ELM's fixations within one sigma of MAP's choice from the same posterior."""


class Condition(NamedTuple):
    """A condition of the distraction experiment. `tau` is None for an observer without one."""

    observer: str
    tau: float | None
    codec: str
    quality: int


@dataclass(frozen=True, kw_only=True)
class DistractionRow:
    """One condition's result on one image.

    The fractions are those of the fixations that fall in the most distorted regions, by error
    measure. The key `first` counts only first fixations, in the regions of `ssim`.
    """

    condition: Condition
    pristine_fractions: dict[str, float]
    distorted_fractions: dict[str, float]
    distance: float
    """The total variation distance between the two fixation densities, from 0 to 1."""


@dataclass(frozen=True, kw_only=True)
class ImageMeasurements:
    """All that the distraction table and the claims need of one image."""

    rows: list[DistractionRow]
    statistics: ScanpathStatistics
    brisque_correlation: float | None


@dataclass(frozen=True, kw_only=True)
class DistractionSummary:
    """A row of the distraction table: means over images, with margins (None if undefined)."""

    observer: str
    tau: float | None
    codec: str
    quality: int | None
    control: str
    share_pristine: float
    share_distorted: float
    share_distorted_margin: float | None
    change: float
    change_margin: float | None
    change_by_mse: float
    change_by_mse_margin: float | None
    change_by_edges: float
    change_by_edges_margin: float | None
    distance: float
    distance_margin: float | None


@dataclass(frozen=True, kw_only=True)
class TrialSet(JsonRecord):
    """Recorded eye movements. Each list has one element per image."""

    image_names: list[str]
    sizes: list[tuple[int, int]]
    scanpaths: list[list[list[tuple[float, float]]]]
    durations_ms: list[list[list[float | None]]] | None
    observers: list[list[str]]
    has_order: bool
    folds: list[int]
    dropped_counts: dict[str, int]
    """The number of fixations that were dropped, by reason."""

    def create_trials(self) -> list[Trial]:
        durations = self.durations_ms
        return [
            Trial(
                size=(width, height),
                scanpaths=list(map(np.array, self.scanpaths[index])),
                fold=self.folds[index],
                durations=[np.array(ms, float) for ms in durations[index]] if durations else None,
                observers=self.observers[index],
                has_order=self.has_order,
            )
            for index, (width, height) in enumerate(self.sizes)
        ]


@dataclass(frozen=True, kw_only=True)
class HumanScores:
    """Every model's scores against recorded eye movements. The dictionaries are keyed by model."""

    image_names: list[str]
    fixation_count: int
    dropped_counts: dict[str, int]
    fold_count: int
    rows: list[TrialScores]
    saccade_median_deg: dict[str, float]
    saccade_distance_deg: dict[str, float]
    """The Wasserstein distance from the subjects' distribution of saccade length."""
    saccade_histograms: dict[str, list[float]]
    bin_edges_deg: list[float]

    @classmethod
    def read(cls, *paths: str | Path) -> Self:
        """Merge the files of several jobs on the same trials. The ceiling is the last model."""
        parts = list(map(read_json, paths))
        rows = {(row["model"], row["trial_index"]): row for part in parts for row in part["rows"]}
        ordered_rows = sorted(rows.values(), key=lambda row: row["model"] == CEILING)
        keys = "saccade_median_deg", "saccade_distance_deg", "saccade_histograms"
        merged = {key: {**part[key] for part in parts} for key in keys}
        return cls(**parts[0] | merged | {"rows": [TrialScores(**row) for row in ordered_rows]})

    @property
    def has_order(self) -> bool:
        return bool(self.saccade_histograms)

    def list_models(self) -> list[str]:
        """Return the names of the scored models, in table order."""
        return list(dict.fromkeys(row.model for row in self.rows))

    def write(self, path: str | Path) -> None:
        write_json(path, vars(self) | {"rows": list(map(vars, self.rows))})


def write_json_records(path: str | Path, records: Iterable[Any]) -> None:
    """Write dataclass instances as a JSON array."""
    write_json(path, list(map(asdict, records)))


def read_json_records[T](record_type: type[T], path: str | Path) -> list[T]:
    """Read a JSON array of a dataclass whose fields are plain values."""
    return [record_type(**fields) for fields in read_json(path)]


def read_measurements(paths: Iterable[str | Path]) -> list[ImageMeasurements]:
    """Read the measurements of all batches."""
    return [
        ImageMeasurements(
            rows=[
                DistractionRow(**row | {"condition": Condition(*row["condition"])})
                for row in fields["rows"]
            ],
            statistics=ScanpathStatistics(**fields["statistics"]),
            brisque_correlation=fields["brisque_correlation"],
        )
        for path in paths
        for fields in read_json(path)
    ]
