"""The jobs of the discomfort study, with their inputs and arguments."""

from collections.abc import Iterable, Mapping
from itertools import batched, groupby, product
from pathlib import Path

from stereogaze.core.display import scale_paper_range
from stereogaze.core.errors import InputError
from stereogaze.datasets.synthetic.layout import list_scene_pairs
from stereogaze.disparity.registry import AlignmentMode, MatcherFunction, SuppliedMaps
from stereogaze.features.registry import (
    EXTRACTORS,
    TRUTH,
    FeatureExtractor,
    GazeParameters,
    list_extractor_names,
)
from stereogaze.fixation.models.neural.availability import check_neural_extra
from stereogaze.prediction.model_file import ModelSpecification
from stereogaze.stats.scene_counts import check_splittable
from stereogaze.study.discomfort.comparisons import find_model_index, select_comparisons
from stereogaze.study.discomfort.config import DiscomfortConfig
from stereogaze.study.discomfort.external_sets import load_external_sets, merge_search_ranges
from stereogaze.study.discomfort.paths import DatasetPaths, DiscomfortPaths, format_set_prefix
from stereogaze.study.discomfort.rated_set import RatedSet
from stereogaze.study.discomfort.records import ModelKey
from stereogaze.study.discomfort.report_items import FIGURES, list_tables
from stereogaze.study.pipeline.fingerprints import check_module_exists, hash_value
from stereogaze.study.pipeline.outputs import StudyOutputs, list_figure_files, list_table_files
from stereogaze.study.pipeline.parameters import Arguments, Plugins, TrackedBy
from stereogaze.study.pipeline.run import RunContext

_SCENE_FILES = ("im0.png", "im1.png", "disp0GT.pfm", "mask0nocc.png", "calib.txt")
_MOTORCYCLE_PIXELS = 741 * 500
_RENDERING_JOB_COUNT = 8


class DiscomfortPlan:
    """Raises `InputError` for every invalid input that can be detected before a job runs."""

    def __init__(self, config: DiscomfortConfig, run: RunContext) -> None:
        self.config = config
        self.paths = DiscomfortPaths(f"{run.results}/discomfort")
        self.display = config.display.to_display()
        self.dataset = RatedSet(config.dataset, run, self.display, self.paths.builtin_dataset)
        self.batches = self.dataset.batches
        check_splittable((pair.scene for pair in self.dataset.pairs), config.evaluation.folds)
        self.labels = self.dataset.labels
        self.label_note = self.labels.note
        self.gaze = GazeParameters(**config.features.gaze.model_dump())
        external_sets = load_external_sets(config, run, self.dataset.width_px)
        self.test_sets = {name: external.dataset for name, external in external_sets.items()}
        self.datasets = {data.prefix: data for data in (self.dataset, *self.test_sets.values())}
        """The study's own set and the test sets, by the wildcard `set_prefix`."""
        self._batch_datasets = {b: data for data in self.datasets.values() for b in data.parts}
        own_range = config.disparity.search_range or scale_paper_range(self.dataset.width_px)
        self.search_range = merge_search_ranges(
            [own_range, *(external.search_range for external in external_sets.values())]
        )
        self.matchers = config.disparity.create_matchers()
        self.extractors = EXTRACTORS | config.features.create_custom_extractors()
        self.feature_sets = self._assign_feature_sets()
        self.models = [ModelKey(a, s) for a, sets in self.feature_sets.items() for s in sets]
        self.saved_models = [model for model in self.models if model.algorithm != TRUTH]
        self.comparisons = select_comparisons(
            self.models, config.evaluation.comparisons, self._list_custom_models()
        )
        self.examples = self._locate_examples()
        self.plotted_models = [
            self.models[find_model_index(self.models, name, "figures.models")]
            for name in config.figures.models
        ]
        self._check_plugins()
        self.tested_feature_sets = {
            name: self.feature_sets[name]
            for name, matcher in self.matchers.items()
            if isinstance(matcher, MatcherFunction)
        }
        """The feature sets of each matcher that can run on a test set."""
        if self.test_sets and not self.tested_feature_sets:
            raise InputError(
                "config key evaluation.test_sets: supplied maps cannot be tested on another set; "
                "add a matcher to disparity.algorithms"
            )

        scene_count = config.dataset.builtin.scenes * self.dataset.is_builtin
        step = -(-scene_count // _RENDERING_JOB_COUNT) or 1
        self.rendered_scenes = list(batched(range(scene_count), step, strict=False))
        """The indices of the built-in scenes that each rendering job writes."""
        self.image_inputs = [
            self.paths.rendering_marker.format(index=index)
            for index in range(len(self.rendered_scenes))
        ]
        """The inputs of a job that reads pairs. Users' files are tracked by hash instead."""
        self.check_inputs = [self.paths.range_check]
        """The inputs of a job that must not publish a result before the data is checked."""

        hashes = run.file_hashes
        directories = _find_scene_directories(config.dataset.middlebury)
        self.middlebury_scenes = TrackedBy(
            directories, [[hashes.get_hash(f"{d}/{n}") for n in _SCENE_FILES] for d in directories]
        )
        self.middlebury_scene_count = max(len(directories), 1)
        sizes = (hashes.get_image_size(f"{directory}/im0.png") for directory in directories)
        self.middlebury_pixels = max((w * h for w, h in sizes), default=_MOTORCYCLE_PIXELS)
        self._supplied_hashes = {
            name: {
                pair.id: hashes.get_hash(matcher.get_path(pair.id)) for pair in self.dataset.pairs
            }
            for name, matcher in self.matchers.items()
            if isinstance(matcher, SuppliedMaps)
        }

    @property
    def tables(self) -> dict[str, str | None]:
        """The file stem of each table, with the matcher if the table is about one."""
        return list_tables(self.matchers, self.models, len(self.comparisons))

    def create_outputs(self) -> StudyOutputs:
        paths = self.paths
        files = [
            *(paths.feature_table.format(algorithm=name) for name in self.feature_sets),
            *[*self._list_dataset_files(dataset) for dataset in self.datasets.values()],
            paths.performance,
            *format_model_paths(paths.model, self.saved_models),
            *list_table_files(*(f"{paths.tables}/{stem}" for stem in self.tables)),
            *list_figure_files(*(f"{paths.figures}/{stem}" for stem in FIGURES.values())),
            *(paths.contact_sheet.format(batch=name) for name in self.batches),
        ]
        inputs = [*dataset.content_key for dataset in self.datasets.values()]
        inputs_hash = hash_value([*inputs, self._supplied_hashes, self.middlebury_scenes.key])
        return StudyOutputs(paths.directory, files, inputs_hash, self._batch_datasets.keys())

    def track_batch(self, name: str, other_hashes: Mapping[str, str] | None = None) -> TrackedBy:
        """Return a batch of any data set as a rule's argument; see `RatedSet.track_batch`."""
        return self._batch_datasets[name].track_batch(name, other_hashes)

    def list_builtin_files(self, scene_indices: Iterable[int]) -> list[str]:
        """Return the views and the true disparity of the pairs of some built-in scenes."""
        pairs = (*list_scene_pairs(self.paths.builtin_dataset, index) for index in scene_indices)
        return [*(*pair.view_paths, str(pair.truth)) for pair in pairs]

    def list_map_files(self, algorithm: str, batch: str) -> list[str]:
        """Return the files that together hold one matcher's maps of `batch`, in order."""
        parts = self._batch_datasets[batch].list_parts(self.get_matching_stage(algorithm), batch)
        return [self.paths.maps.format(algorithm=algorithm, batch=part) for part in parts]

    def list_gaze_files(self, batch: str) -> list[str]:
        """Return the files that together hold the simulated gaze on `batch`, in order."""
        stage = "gaze" if self.gaze.observer == "fitted" else self.gaze.observer
        parts = self._batch_datasets[batch].list_parts(stage, batch)
        return [self.paths.gaze.format(batch=part) for part in parts]

    def locate_example_maps(self) -> list[tuple[str, int]]:
        """Return the file and the record index of each matcher's map, for each example in turn."""
        locations = []
        for (batch, index), name in product(self.examples, self.matchers):
            pair = self.batches[batch].pairs[index]
            for part in self.dataset.list_parts(self.get_matching_stage(name), batch):
                if pair in (pairs := self.dataset.parts[part].pairs):
                    path = self.paths.maps.format(algorithm=name, batch=part)
                    locations.append((path, pairs.index(pair)))
        return locations

    def list_feature_files(
        self, algorithm: str, feature_set: str | None = None, *, test_set: str | None = None
    ) -> list[str]:
        """Return the files of every batch that one model needs, or all models of `algorithm`."""
        feature_sets = [feature_set] if feature_set else self.feature_sets[algorithm]
        extractors = [TRUTH] if algorithm == TRUTH else list_extractor_names(*feature_sets)
        return [
            self._get_feature_pattern(name).format(algorithm=algorithm, extractor=name, batch=batch)
            for name in extractors
            for batch in self.datasets[format_set_prefix(test_set)].batches
        ]

    def list_timed_feature_files(self, algorithm: str) -> list[str]:
        """Return the files that hold the time of UM + NSS, if the study computes them."""
        is_computed = "paper" in list_extractor_names(*self.feature_sets[algorithm])
        return self.list_feature_files(algorithm, "um") if is_computed else []

    def list_accuracy_files(self, algorithm: str) -> list[str]:
        """Return the matcher's result on Middlebury; supplied maps have none."""
        is_computed = isinstance(self.matchers[algorithm], MatcherFunction)
        return [self.paths.accuracy.format(algorithm=algorithm)] * is_computed

    def get_matching_stage(self, algorithm: str) -> str:
        """Return the stage of `resources` whose requests a matcher's jobs make."""
        matcher = self.matchers[algorithm]
        return matcher.function if isinstance(matcher, MatcherFunction) else "features"

    def get_alignment(self, algorithm: str) -> AlignmentMode:
        """Return the alignment before matching. Supplied maps refer to the views as stored."""
        is_computed = isinstance(self.matchers[algorithm], MatcherFunction)
        return self.config.dataset.alignment if is_computed else "none"

    def track_matcher(self, algorithm: str) -> Plugins:
        matcher = self.matchers[algorithm]
        functions = (matcher.import_name,) if isinstance(matcher, MatcherFunction) else ()
        return Plugins(matcher, functions)

    def track_examples(self) -> TrackedBy:
        """Return the `Batch`, and the index in it, of each pair in Figures 1 to 4."""
        examples = [(self.batches[batch], index) for batch, index in self.examples]
        truth_hashes = [self.dataset.truth_hashes.get(b.pairs[i].id) for b, i in examples]
        batches = [(self.dataset.track_batch(b), i) for b, i in self.examples]
        return TrackedBy(examples, [batches, truth_hashes])

    def list_alignment_files(self, algorithm: str, batch: str) -> list[str]:
        """Return the files with the planes of a batch or part, if the matcher's pairs use them."""
        parts = self._batch_datasets[batch].list_overlapping_parts("inspection", batch)
        is_aligned = self.get_alignment(algorithm) == "auto"
        return [self.paths.inspection.format(batch=part) for part in parts] * is_aligned

    def get_inspection_table_arguments(self, set_prefix: str) -> Arguments:
        dataset = self.datasets[set_prefix]
        uses_range = any(matcher.uses_range for matcher in self.matchers.values())
        return {
            "scenes": dataset.scenes,
            "verified_ids": [pair.id for pair in dataset.pairs if pair.is_verified],
            "search_range": self.search_range if uses_range else None,
            "width_px": self.dataset.width_px,
            "aligns_views": any(self.get_alignment(name) == "auto" for name in self.matchers),
            "bit_depth": dataset.bit_depth,
        }

    def get_match_arguments(self, algorithm: str, batch: str) -> Arguments:
        return {
            "batch": self.track_batch(batch, self._supplied_hashes.get(algorithm)),
            "matcher": self.track_matcher(algorithm),
            "search_range": self.search_range if self.matchers[algorithm].uses_range else None,
            "alignment": self.get_alignment(algorithm),
        }

    def get_feature_arguments(self, extractor_name: str, batch: str) -> Arguments:
        extractor, dataset = self.extractors[extractor_name], self._batch_datasets[batch]
        return {
            "batch": self.track_batch(batch),
            "extractor": Plugins(extractor, (extractor.function,)),
            "display": dataset.display if "display" in extractor.inputs else None,
        }

    def create_model_specification(self, model: ModelKey) -> ModelSpecification:
        extractors = self._select_extractors(model.feature_set)
        return ModelSpecification(
            algorithm=model.algorithm,
            feature_set=model.feature_set,
            matcher=self.matchers[model.algorithm],
            extractors=extractors,
            search_range=self.search_range,
            width_px=self.dataset.width_px,
            alignment=self.get_alignment(model.algorithm),
            display=self.display,
            labels=self.labels,
            gaze=self.gaze if "gaze" in extractors else None,
        )

    def _list_dataset_files(self, dataset: RatedSet) -> list[str]:
        paths = DatasetPaths(self.paths.directory, dataset.prefix)
        files = [paths.inspection_table, paths.predictions]
        if dataset.ratings.sheet:
            files += [paths.score_table, *list_table_files(paths.rater_table)]
        if dataset.name:
            table = self.paths.test_table.format(test_set=dataset.name)
            files += [paths.shared_scenes, *list_table_files(table)]
        return files

    def _get_feature_pattern(self, extractor_name: str) -> str:
        """Features that need no disparity are computed once, for all matchers."""
        uses_disparity = extractor_name == TRUTH or self.extractors[extractor_name].uses_disparity
        return self.paths.features if uses_disparity else self.paths.view_features

    def _list_custom_models(self) -> list[ModelKey]:
        matchers, groups = self.config.disparity.custom, self.config.features.custom.keys()
        return [
            model
            for model in self.models
            if model.algorithm in matchers or not groups.isdisjoint(model.feature_set.split("+"))
        ]

    def _select_extractors(self, *feature_sets: str) -> dict[str, FeatureExtractor]:
        return {name: self.extractors[name] for name in list_extractor_names(*feature_sets)}

    def _assign_feature_sets(self) -> dict[str, list[str]]:
        """Return the feature sets of each matcher, and of the true disparity."""
        common_sets = self.config.features.sets
        feature_sets = {name: list(common_sets) for name in self.matchers}
        if "dflow" in feature_sets:
            prior_models = self.config.features.prior_models
            feature_sets["dflow"] += [name for name in prior_models if name not in common_sets]
        if self.dataset.has_truth:
            feature_sets[TRUTH] = ["disparity", *({"reliable"} & set(common_sets))]
        return feature_sets

    def _check_plugins(self) -> None:
        """Report a user's missing module now, and not in the middle of the run."""
        extractors = self._select_extractors(*self.config.features.sets).values()
        if self.gaze.observer == "neural" and self.extractors["gaze"] in extractors:
            check_neural_extra()
        functions = [*self.track_matcher(name).functions for name in self.matchers]
        for function in [*functions, *(extractor.function for extractor in extractors)]:
            check_module_exists(function.partition(":")[0])

    def _locate_examples(self) -> list[tuple[str, int]]:
        """Return the batch, and the index in it, of each pair in Figures 1 to 4."""
        ids = self.config.figures.pairs
        if not ids:
            pairs = sorted(self.dataset.pairs, key=lambda pair: pair.scene)
            scenes = [list(group) for _, group in groupby(pairs, lambda pair: pair.scene)]
            selected = (scenes[i] for i in sorted({len(scenes) * k // 4 for k in range(4)}))
            ids = [scene[len(scene) // 2].id for scene in selected]
        locations = {
            pair.id: (name, index)
            for name, batch in self.batches.items()
            for index, pair in enumerate(batch.pairs)
        }
        for pair_id in ids:
            if pair_id not in locations:
                raise InputError(f"config key figures.pairs: no pair has the id {pair_id!r}")
        return [locations[pair_id] for pair_id in ids]


def format_model_paths(pattern: str, models: list[ModelKey]) -> list[str]:
    """Return `pattern` with the wildcards of each of `models`."""
    return [pattern.format(**model._asdict()) for model in models]


def _find_scene_directories(root: str | None) -> list[str]:
    if root is None:
        return []
    paths = (*Path(root).glob(f"{depth}disp0GT.pfm") for depth in ("", "*/", "*/*/"))
    if not (directories := sorted(str(path.parent) for path in paths)):
        raise InputError(f"config key dataset.middlebury: no scene with disp0GT.pfm in {root}")
    return directories
