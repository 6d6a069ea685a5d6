"""The jobs that test Tu's hypothesis on people's fixations."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from stereogaze.core.errors import InputError
from stereogaze.fixation.models.neural.availability import check_neural_extra
from stereogaze.study.fixation.hypothesis_config import HypothesisConfig
from stereogaze.study.fixation.parameters import ImageFile
from stereogaze.study.pipeline.batching import create_batches
from stereogaze.study.pipeline.outputs import list_table_files


class HypothesisPlan:
    """Without categories in `fixation.hypothesis`, every list is empty."""

    def __init__(
        self,
        config: HypothesisConfig,
        stimuli: Sequence[ImageFile],
        *,
        directory: str,
        fold_count: int,
        batch_size: int,
    ) -> None:
        self.config = config
        self.categories = {
            name: _select_category(key, name, stimuli, fold_count)
            for key in ("distorted", "controls")
            for name in getattr(config, key)
        }
        """The names of each category's images."""
        names = {*image_names for image_names in self.categories.values()}
        images = [image for image in stimuli if image.id in names]
        if images and config.neural:
            check_neural_extra()
        self.image_count = len(images)
        self.batches = create_batches(images, batch_size) if images else {}

        self.table = f"{directory}/tables/hypothesis"
        self.summary = f"{directory}/work/hypothesis.json"
        self.patch_maps = f"{directory}/work/hypothesis_maps/{{batch}}.arrow"
        self.neural_maps = f"{directory}/work/hypothesis_neural/{{batch}}.arrow"
        self.patch_map_files = [self.patch_maps.format(batch=batch) for batch in self.batches]
        self.neural_map_files = [
            self.neural_maps.format(batch=batch) for batch in self.batches if config.neural
        ]
        self.summary_files = [self.summary] if images else []
        self.result_files = list_table_files(self.table) if images else []

    def list_target_files(self) -> list[str]:
        """Return the files of the target `hypothesis`, which needs at least one category."""
        if not self.result_files:
            raise InputError(
                "the target hypothesis needs the config key fixation.hypothesis.distorted; "
                "stereogaze import cat2000 sets it"
            )
        return self.result_files


def _select_category(
    key: str, category: str, stimuli: Sequence[ImageFile], fold_count: int
) -> list[str]:
    names = [i.id for i in stimuli if PurePosixPath(i.id).parent == PurePosixPath(category)]
    if len(names) < fold_count:
        raise InputError(
            f"config key fixation.hypothesis.{key}: {fold_count} folds need as many images with "
            f"fixations in the subdirectory {category!r} of fixation.people.images; "
            f"got {len(names)}"
        )
    return names
