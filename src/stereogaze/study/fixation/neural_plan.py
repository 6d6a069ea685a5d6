"""The jobs that train and cross-validate the neural observer."""

import itertools
import os
from collections.abc import Sequence

from stereogaze.core.errors import InputError
from stereogaze.fixation.models.neural.availability import check_neural_extra, find_backbone_weights
from stereogaze.fixation.models.neural.viewing import resolve_px_per_degree
from stereogaze.study.fixation.config import FixationConfig, PeopleConfig
from stereogaze.study.fixation.neural_config import PEOPLE, TrainingSetConfig
from stereogaze.study.fixation.neural_parameters import TrainingSet
from stereogaze.study.fixation.parameters import FixationTable, ImageFile
from stereogaze.study.fixation.recording_summary import summarize_recordings
from stereogaze.study.pipeline.batching import create_batches
from stereogaze.study.pipeline.fingerprints import hash_value
from stereogaze.study.pipeline.outputs import list_table_files
from stereogaze.study.pipeline.parameters import TrackedBy
from stereogaze.study.pipeline.resources import estimate_minutes
from stereogaze.study.pipeline.run import RunContext

_TORCH_MB = 1500
_FEATURE_MB_PER_IMAGE = 3


class NeuralPlan:
    """Raises `InputError` for invalid input. Unless the section is active, it has no outputs."""

    def __init__(self, config: FixationConfig, run: RunContext) -> None:
        self._config, self._run = config, run
        directory = f"{run.results}/fixation"
        self.observer = f"{directory}/neural_observer.safetensors"
        self.table = f"{directory}/tables/neural"
        self.features = f"{directory}/work/neural/features/{{batch}}.arrow"
        self.fold_observer = f"{directory}/work/neural/folds/{{fold}}.safetensors"
        self.predictions = f"{directory}/work/neural/predictions/{{dataset}}.arrow"
        self.measurements = f"{directory}/work/neural/scores/{{dataset}}/{{batch}}.arrow"
        self.correlations = f"{directory}/work/neural/durations/{{dataset}}/{{batch}}.json"
        self.people_predictions = self.predictions.format(dataset=PEOPLE)
        """A record for `NeuralObserver.from_record` per trial, from the fit without its fold."""

        self.datasets: list[TrainingSet] = []
        self._dataset_keys: list[object] = []
        self._images: dict[str, ImageFile] = {}
        self._fixation_count = 0
        self.backbone = TrackedBy(None, None)
        if backbone := config.neural.backbone:
            weights_hash = run.file_hashes.get_hash(find_backbone_weights(backbone))
            self.backbone = TrackedBy(backbone, weights_hash)
        if config.neural.is_active:
            self._inspect_inputs()
        images = list(self._images.values())
        self.batches = create_batches(images, run.batch_size) if images else {}
        self.feature_files = [self.features.format(batch=batch) for batch in self.batches]
        self.fold_files = [self.fold_observer.format(fold=f) for f in range(config.people.folds)]
        self.scoring_batches = {d.name: _batch_trials(d, run.batch_size) for d in self.datasets}
        """The trial indices by data set and batch."""
        self.files = [self.observer, *list_table_files(self.table)] if images else []
        self.inputs_hash = hash_value([self._dataset_keys, self.backbone.key])

    def list_score_files(self) -> dict[str, list[str]]:
        """Return the files of all scoring jobs, under the keys that `create_neural_table` reads."""
        patterns = {"measurements": self.measurements, "correlations": self.correlations}
        return {
            f"{kind}_{name}": [pattern.format(dataset=name, batch=batch) for batch in batches]
            for kind, pattern in patterns.items()
            for name, batches in self.scoring_batches.items()
        }

    def track_batch(self, batch: str) -> TrackedBy:
        """Return the images of `batch`, tracked by their ids, which are their content hashes."""
        return TrackedBy(self.batches[batch], [image.id for image in self.batches[batch]])

    def track_datasets(self) -> dict[str, object]:
        """Return the arguments of `read_training_trials`, tracked by the data sets' content."""
        return {
            "datasets": TrackedBy(self.datasets, self._dataset_keys),
            "fold_count": self._config.people.folds,
            "seed": self._config.seed,
        }

    def estimate_mb(self, *, holds_features: bool = False) -> int:
        """Estimate the memory of a job that processes one image at a time, or holds them all."""
        trial_count = sum(len(dataset.image_hashes) for dataset in self.datasets)
        feature_mb = _FEATURE_MB_PER_IMAGE * trial_count if holds_features else 0
        return _TORCH_MB + self._fixation_count // 1000 + feature_mb

    def estimate_minutes(self, batch: str | None = None) -> int:
        """Estimate the time on a CPU of the features of `batch`, or of one fit or the scoring."""
        if batch:
            return estimate_minutes(0.6 * len(self.batches[batch]))
        return estimate_minutes(20 + 0.5 * len(self._images) + 0.002 * self._fixation_count)

    def _inspect_inputs(self) -> None:
        neural, people = self._config.neural, self._config.people
        if not (neural.datasets or people.fixations):
            raise InputError(
                "config key fixation.neural.enabled: set fixation.people or "
                "fixation.neural.datasets, on which the observer is trained"
            )
        check_neural_extra()
        sections: dict[str, PeopleConfig | TrainingSetConfig] = {PEOPLE: people}
        sections.update(sorted(neural.datasets.items()))
        for name, section in sections.items():
            try:
                self._add_dataset(name, section)
            except InputError as error:
                key = name if name == PEOPLE else f"neural.datasets.{name}"
                raise InputError(f"config key fixation.{key}: {error}") from None

    def _add_dataset(self, name: str, section: PeopleConfig | TrainingSetConfig) -> None:
        if not (section.fixations and section.images):
            return
        table = FixationTable(section.fixations, section.images, section.create_options())
        summary = summarize_recordings(table, self._run.file_hashes)
        image_hashes = self._add_images(section.images, summary.image_names, section.px_per_degree)
        if len(set(image_hashes.values())) < (fold_count := self._config.people.folds):
            raise InputError(f"{fold_count} folds need as many distinct images in {table.path}")
        self.datasets.append(
            TrainingSet(
                name=name,
                table=table,
                px_per_degree=section.px_per_degree,
                image_hashes=image_hashes,
            )
        )
        self._dataset_keys.append([name, summary.content_hash, section.px_per_degree, image_hashes])
        self._fixation_count += summary.fixation_count

    def _add_images(
        self, directory: str, names: Sequence[str], px_per_degree: float
    ) -> dict[str, str]:
        """Register each distinct image once, and return the content hashes by name."""
        image_hashes = {}
        for name in names:
            path = os.path.join(directory, name)
            resolve_px_per_degree(px_per_degree, self._run.file_hashes.get_image_size(path))
            image_hash = image_hashes[name] = self._run.file_hashes.get_hash(path)
            self._images.setdefault(image_hash, ImageFile(image_hash, path))
        return image_hashes


def _batch_trials(dataset: TrainingSet, batch_size: int) -> dict[str, list[int]]:
    """Split the trial indices into ranges. Unlike features, all scores depend on every image."""
    batches = itertools.batched(range(len(dataset.image_hashes)), batch_size, strict=False)
    return {f"batch-{indices[0]}": list(indices) for indices in batches}
