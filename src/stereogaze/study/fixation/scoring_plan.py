"""The jobs that score the built-in and the users' models against recorded eye movements."""

from collections.abc import Mapping, Sequence

from stereogaze.core.errors import InputError
from stereogaze.fixation.metrics.names import MAX_COMPARED_LENGTH
from stereogaze.study.fixation.config import FixationConfig
from stereogaze.study.fixation.custom_plan import track_model_source
from stereogaze.study.fixation.image_lists import assign_file_stems
from stereogaze.study.fixation.parameters import (
    FixationTable,
    ImageFile,
    MapFiles,
    ScoringParameters,
)
from stereogaze.study.fixation.paths import FixationPaths
from stereogaze.study.fixation.recording_summary import RecordingSummary
from stereogaze.study.pipeline.batching import create_batches
from stereogaze.study.pipeline.file_hashes import FileHashCache
from stereogaze.study.pipeline.outputs import list_figure_files, list_table_files
from stereogaze.study.pipeline.parameters import Plugins, TrackedBy


class ScoringPlan:
    """Without `recordings` it only validates the users' models, and has no result files."""

    def __init__(
        self,
        config: FixationConfig,
        paths: FixationPaths,
        stimuli: Sequence[ImageFile],
        batches: Mapping[str, Sequence[ImageFile]],
        recordings: RecordingSummary | None,
        file_hashes: FileHashCache,
    ) -> None:
        people = config.people
        self._trial_indices = {image.id: index for index, image in enumerate(stimuli)}
        self.sources: dict[str, Plugins | TrackedBy] = {}
        for name, model in config.custom.items():
            try:
                self.sources[name] = track_model_source(model, stimuli, people.images, file_hashes)
            except InputError as error:
                raise InputError(f"config key fixation.custom.{name}: {error}") from None
        self.descriptions = {name: model.get_description() for name, model in config.custom.items()}
        self.examples = assign_file_stems(_select_examples(people.examples, stimuli))
        self.parameters = ScoringParameters(
            px_per_degree=people.px_per_degree,
            scanpath_count=people.paths,
            fixation_count=config.fixations,
            seed=config.seed,
            example_names=[image.id for image in self.examples.values()],
        )
        self.has_order = bool(recordings and recordings.has_order)
        max_length = recordings.max_scanpath_length if recordings and self.has_order else 0
        self.simulated_length = max(config.fixations, min(max_length, MAX_COMPARED_LENGTH))
        """The length of simulated scanpaths, which are compared with the longest recorded one."""

        names = ["neural"] * config.neural.is_active + list(config.custom)
        self.model_batches = dict.fromkeys(names, batches)
        """The batches of each model that is not built in. A table of scanpaths is read once."""
        for name, source in self.sources.items():
            if isinstance(source.value, FixationTable):
                self.model_batches[name] = create_batches(stimuli, len(stimuli))
        self.score_files = [paths.scores, *(paths.model_scores.format(gaze_model=n) for n in names)]
        self.density_files = [
            paths.densities,
            *(paths.model_densities.format(gaze_model=name) for name in names),
        ]
        self.density_figures = [paths.density_figure.format(image=stem) for stem in self.examples]
        self.files: list[str] = []
        if recordings:
            self.files += [paths.scores_by_image, paths.paired_tests]
            self.files += list_table_files(paths.people_table, paths.comparisons_table)
            self.files += list_figure_files(*self.density_figures)
        if self.has_order:
            self.files += list_table_files(paths.scanpaths_table)
            self.files += list_figure_files(paths.saccade_figure)

    def list_trial_indices(self, images: Sequence[ImageFile]) -> list[int]:
        return [self._trial_indices[image.id] for image in images]

    def list_batch_files(self, pattern: str, name: str) -> list[str]:
        """Return the file of `pattern` for each batch of a model that is not built in."""
        return [pattern.format(gaze_model=name, batch=batch) for batch in self.model_batches[name]]

    def select_source(self, name: str, images: Sequence[ImageFile]) -> Plugins | TrackedBy:
        """Return the source of a user's model on `images`."""
        match source := self.sources[name]:
            case TrackedBy(MapFiles(paths), list(hashes)):
                indices = self.list_trial_indices(images)
                return TrackedBy(
                    MapFiles([paths[i] for i in indices]), [hashes[i] for i in indices]
                )
        return source


def _select_examples(names: Sequence[str], stimuli: Sequence[ImageFile]) -> list[ImageFile]:
    """Return the `stimuli` with these `names` or else three evenly spaced ones, in their order."""
    known_names = {image.id for image in stimuli}
    if unknown_names := [name for name in names if name not in known_names]:
        raise InputError(
            f"config key fixation.people.examples: {unknown_names[0]!r} is not the file name of "
            "an image with recorded fixations"
        )
    indices = {len(stimuli) * k // 3 for k in range(3)}
    return [
        image
        for index, image in enumerate(stimuli)
        if (image.id in names if names else index in indices)
    ]
