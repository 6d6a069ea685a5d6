"""The jobs of the fixation study, with their inputs, arguments and resource requests."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stereogaze.core.errors import InputError
from stereogaze.fixation.models.bayesian.parameters import ResponseParameters, VisibilityParameters
from stereogaze.study.fixation.config import FixationConfig
from stereogaze.study.fixation.hypothesis_plan import HypothesisPlan
from stereogaze.study.fixation.image_lists import assign_file_stems, expand_image_entry
from stereogaze.study.fixation.neural_plan import NeuralPlan
from stereogaze.study.fixation.parameters import (
    DistractionExperiment,
    FixationTable,
    ImageFile,
    ModelFunction,
    SimulationParameters,
)
from stereogaze.study.fixation.paths import FixationPaths
from stereogaze.study.fixation.recording_summary import RecordingSummary, summarize_recordings
from stereogaze.study.fixation.scoring_plan import ScoringPlan
from stereogaze.study.pipeline.batching import create_batches
from stereogaze.study.pipeline.fingerprints import hash_value
from stereogaze.study.pipeline.outputs import StudyOutputs, list_figure_files, list_table_files
from stereogaze.study.pipeline.parameters import Plugins, TrackedBy
from stereogaze.study.pipeline.resources import estimate_minutes
from stereogaze.study.pipeline.run import RunContext

_NEURAL_OBSERVER = "stereogaze.fixation.models.neural.observer:NeuralObserver"
_MIN_SIDE_PX = 16  # of the fitted observer
# The allowances for a user's function, per image and per process, suit a small network.
_FUNCTION_SECONDS = 3
_FUNCTION_MB = 1500
_BYTES_PER_PIXEL = 70  # mostly of the JPEG 2000 encoder
_MAX_SINGLE_IMAGE_JOBS = 64
_MAX_STIMULUS_BATCH_SIZE = 25  # scoring takes up to a second per image


class FixationPlan:
    """Raises `InputError` for every invalid input that can be detected before a job runs."""

    def __init__(self, config: FixationConfig, run: RunContext) -> None:
        self.config, self._run = config, run
        self.paths = FixationPaths(f"{run.results}/fixation")
        response, distraction = config.response, config.distraction
        self.simulation = SimulationParameters(
            vision=VisibilityParameters(**config.vision.model_dump()),
            recipe=ResponseParameters(**response.model_dump()),
            fixation_count=config.fixations,
            seed=config.seed,
        )
        recipe = ResponseParameters(beta=response.beta, gamma=response.gamma, eta=response.eta)
        self.pristine_simulation = replace(self.simulation, recipe=recipe)
        """For jobs without compression, which must not rerun when a BRISQUE setting changes."""
        self.experiment = DistractionExperiment(
            simulation=self.simulation,
            codecs=distraction.codecs,
            qualities=distraction.qualities,
            scanpath_count=distraction.paths,
            region_fraction=distraction.region_share,
            blur_px=distraction.blur_px,
            functions=dict(_list_model_functions(config)),
        )

        self.examples = assign_file_stems(self._find_images("images", config.images))
        distraction_images = self._find_images("distraction.images", distraction.images)
        self.distraction_batches = _create_distraction_batches(distraction_images, run.batch_size)
        people = config.people
        self._table: FixationTable | None = None
        self._recordings: RecordingSummary | None = None
        stimuli = []
        if people.fixations and people.images:
            self._table = FixationTable(people.fixations, people.images, people.create_options())
            self._recordings = summarize_recordings(self._table, run.file_hashes)
            stimuli = self._find_stimuli(self._table, self._recordings.image_names)
        self.stimuli = stimuli
        """The images of the recorded eye movements, in the order of the trials."""
        self.recorded_fixation_count = self._recordings.fixation_count if self._recordings else 0
        self._recordings_hash = self._recordings.content_hash if self._recordings else None
        batch_size = min(run.batch_size, _MAX_STIMULUS_BATCH_SIZE)
        self.stimulus_batches = create_batches(stimuli, batch_size) if stimuli else {}
        self.scoring = ScoringPlan(
            config, self.paths, stimuli, self.stimulus_batches, self._recordings, run.file_hashes
        )
        self.neural = NeuralPlan(config, run)
        self.hypothesis = HypothesisPlan(
            config.hypothesis,
            stimuli,
            directory=self.paths.directory,
            fold_count=people.folds,
            batch_size=run.batch_size,
        )
        self._images = [*self.examples.values(), *distraction_images, *stimuli]
        sizes = (run.file_hashes.get_image_size(image.path) for image in self._images)
        self._max_pixels = max(map(math.prod, sizes))

        paths = self.paths
        self.distraction_files = [
            paths.distraction.format(batch=b) for b in self.distraction_batches
        ]
        self.cue_files = [paths.cues.format(batch=b) for b in self.stimulus_batches]
        self.fold_files = [paths.fold_observer.format(fold=f) for f in range(config.people.folds)]

    @property
    def has_recordings(self) -> bool:
        return bool(self.stimulus_batches)

    def create_outputs(self) -> StudyOutputs:
        paths = self.paths
        patterns = paths.figure3, paths.figure5, paths.figure6
        files = [
            *list_figure_files(*(p.format(image=stem) for p in patterns for stem in self.examples)),
            *list_figure_files(paths.figure2, paths.figure4, paths.distraction_figure),
            *list_table_files(paths.distraction_table, paths.claims_table),
            *self.hypothesis.result_files,
            *self.neural.files,
        ]
        if self.has_recordings:
            files += self.list_people_files()
        sources = [s.key for s in self.scoring.sources.values() if isinstance(s, TrackedBy)]
        inputs_hash = hash_value(
            [
                self._hash_images(self._images),
                self._recordings_hash,
                self.neural.inputs_hash,
                *sources,
            ]
        )
        batches = [
            *self.distraction_batches,
            *self.stimulus_batches,
            *[*batches for batches in self.scoring.model_batches.values()],
            *self.hypothesis.batches,
            *self.neural.batches,
            *[*batches for batches in self.neural.scoring_batches.values()],
        ]
        return StudyOutputs(paths.directory, files, inputs_hash, batches)

    def list_people_files(self) -> list[str]:
        """Return the results that need recorded eye movements."""
        if not self.has_recordings:
            raise InputError(
                "the target people needs eye movements; set fixation.people.images and "
                "fixation.people.fixations"
            )
        return [self.paths.fitted_observer, *self.scoring.files]

    def track_experiment(self) -> Plugins:
        """Return the distraction experiment, tracked also by the code of users' models."""
        sources = self.experiment.functions.values()
        return Plugins(self.experiment, tuple(source.function for source in sources))

    def create_stimulus_simulation(self) -> SimulationParameters:
        """Return the Bayesian observers' parameters on the stimuli of the eye movements."""
        return replace(self.pristine_simulation, fixation_count=self.scoring.simulated_length)

    def track_example(self, stem: str) -> TrackedBy:
        """Return the path of an example image, tracked by its content."""
        path = self.examples[stem].path
        return TrackedBy(path, self._run.file_hashes.get_hash(path))

    def track_stimulus(self, stem: str) -> TrackedBy:
        """Return the image of a density figure, tracked by its name and content."""
        image = self.scoring.examples[stem]
        return TrackedBy(image, self._hash_images([image]))

    def track_images(self, images: Sequence[ImageFile]) -> TrackedBy:
        """Return `images`, tracked by their names and content."""
        return TrackedBy(images, self._hash_images(images))

    def track_recordings(self) -> dict[str, TrackedBy]:
        """Return the fixation file, tracked by the parsed fixations."""
        return {"table": TrackedBy(self._table, self._recordings_hash)}

    def get_scoring_arguments(self, batch: str) -> dict[str, object]:
        """Return the arguments that score a built-in model on `batch`."""
        return {"trial_indices": self.scoring.list_trial_indices(self.stimulus_batches[batch])}

    def track_custom_batch(self, name: str, batch: str) -> dict[str, object]:
        """Return the arguments that score a user's model on `batch`."""
        images = self.scoring.model_batches[name][batch]
        return {
            "source": self.scoring.select_source(name, images),
            "images": self.track_images(images),
            "trial_indices": self.scoring.list_trial_indices(images),
        }

    def estimate_image_mb(self) -> int:
        """Estimate the memory of a job that holds one image at a time and a batch's results."""
        return 500 + 2 * self._run.batch_size + math.ceil(_BYTES_PER_PIXEL * self._max_pixels / 1e6)

    def estimate_image_minutes(self, image_count: int, scanpath_count: int = 1) -> int:
        """Estimate the time to analyse `image_count` images and simulate scanpaths on each."""
        step_count = scanpath_count * self.scoring.simulated_length
        seconds_per_megapixel = 0.5 + 0.001 * step_count * (16 / self.config.vision.patch_px) ** 4
        return estimate_minutes(
            image_count * max(self._max_pixels / 1e6, 0.3) * seconds_per_megapixel
        )

    def estimate_distraction_minutes(self, batch: str) -> int:
        """Estimate the time for every version of a batch's images, the controls included."""
        version_count = 2 + len(self.experiment.codecs) * (len(self.experiment.qualities) + 1)
        image_count = version_count * len(self.distraction_batches[batch])
        minutes = self.estimate_image_minutes(image_count, self.experiment.scanpath_count)
        return minutes + math.ceil(
            image_count * len(self.experiment.functions) * _FUNCTION_SECONDS / 60
        )

    def estimate_scoring_minutes(self, batch: str, custom_model: str | None = None) -> int:
        """Estimate the time to score the built-in models, or to run and score a user's model."""
        batches = (
            self.scoring.model_batches[custom_model] if custom_model else self.stimulus_batches
        )
        seconds = _FUNCTION_SECONDS if custom_model in self.experiment.functions else 0.2
        seconds += 0.0015 * self.recorded_fixation_count / len(self.stimuli)
        return estimate_minutes(
            seconds * len(batches[batch]) + self.recorded_fixation_count / 50000
        )

    def estimate_distraction_mb(self) -> int:
        """Estimate the memory of a distraction job, which runs the functions of all models."""
        return self.estimate_image_mb() + _FUNCTION_MB * len(self.experiment.functions)

    def estimate_custom_mb(self, name: str) -> int:
        """Estimate the memory to run and score a user's model."""
        function_mb = _FUNCTION_MB if name in self.experiment.functions else 0
        return self.estimate_recordings_mb() + self.estimate_image_mb() + function_mb

    def estimate_recordings_mb(self) -> int:
        """Estimate the memory for the cues and the recorded fixations of all stimuli."""
        data_mb = len(self.stimuli) // 2 + self.recorded_fixation_count // 1000
        return 700 + 2 * self._run.batch_size + data_mb

    def estimate_refit_minutes(self) -> int:
        """Estimate the time of one fit, which is also an upper bound for summarising scores."""
        return estimate_minutes(3 + 0.03 * len(self.stimuli) + self.recorded_fixation_count / 20000)

    def _hash_images(self, images: Sequence[ImageFile]) -> str:
        return hash_value([(name, self._run.file_hashes.get_hash(path)) for name, path in images])

    def _validate_image_size(self, path: str) -> tuple[int, int]:
        width, height = self._run.file_hashes.get_image_size(path)
        min_side = max(self.config.vision.patch_px, _MIN_SIDE_PX)
        if min(width, height) < min_side:
            raise InputError(
                f"{path} ({width} x {height}) is smaller than one patch of {min_side} px"
            )
        return width, height

    def _find_images(self, key: str, entries: Sequence[str]) -> list[ImageFile]:
        """Return each file once, with its file name as its id, or its path if that is ambiguous."""
        try:
            paths = {os.path.realpath(p): p for entry in entries for p in expand_image_entry(entry)}
            for path in paths.values():
                self._validate_image_size(path)
        except InputError as error:
            raise InputError(f"config key fixation.{key}: {error}") from None
        names = {path: os.path.basename(path) for path in paths.values()}
        name_counts = Counter(names.values())
        return sorted(
            ImageFile(name if name_counts[name] == 1 else path, path)
            for path, name in names.items()
        )

    def _find_stimuli(self, table: FixationTable, names: Sequence[str]) -> list[ImageFile]:
        """Validate and return the images that `table` names."""
        if len(names) < (fold_count := self.config.people.folds):
            raise InputError(
                f"config key fixation.people.folds: {fold_count} folds need as many images, "
                f"and {table.path} has {len(names)}"
            )
        stimuli = [ImageFile(name, os.path.join(table.image_directory, name)) for name in names]
        names_by_hash: dict[str, str] = {}
        for name, path in stimuli:
            self._validate_image_size(path)
            # One image under two names could be in both a training fold and the test fold.
            first_name = names_by_hash.setdefault(self._run.file_hashes.get_hash(path), name)
            if first_name != name:
                raise InputError(
                    f"{table.path}: {first_name} and {name} are the same image; use one name"
                )
        return stimuli


def _create_distraction_batches(
    images: Sequence[ImageFile], batch_size: int
) -> dict[str, tuple[ImageFile, ...]]:
    """Give each image its own job unless there are many, since it is simulated in many versions."""
    is_small_set = len(images) <= _MAX_SINGLE_IMAGE_JOBS
    return create_batches(images, 1 if is_small_set else math.ceil(batch_size / 10))


def _list_model_functions(config: FixationConfig) -> Iterator[tuple[str, ModelFunction]]:
    """Yield the models beside the default observers that can predict for any image."""
    if config.neural.is_active:
        yield "neural", ModelFunction(_NEURAL_OBSERVER, {"backbone": config.neural.backbone})
    for name, model in config.custom.items():
        if model.function:
            yield name, ModelFunction(model.function, model.options)
