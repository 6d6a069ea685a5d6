"""A user's model of each stimulus, from its maps, its table of scanpaths or its function."""

from collections.abc import Iterator, Sequence

import numpy as np

from stereogaze.fixation.models.custom import create_function_model, read_saliency_map
from stereogaze.fixation.protocols import FixationModel, PrecomputedMap, ScanpathSample
from stereogaze.fixation.sampling import derive_seed
from stereogaze.io.image_headers import read_image_size
from stereogaze.io.images import read_image
from stereogaze.study.fixation.parameters import FixationTable, ImageFile, MapFiles, ModelFunction
from stereogaze.study.fixation.scanpath_tables import read_scanpath_table


def generate_custom_models(
    source: MapFiles | FixationTable | ModelFunction, images: Sequence[ImageFile], seed: int
) -> Iterator[FixationModel]:
    """Yield the model of each of `images`."""
    match source:
        case MapFiles(paths):
            for path, image in zip(paths, images, strict=True):
                yield PrecomputedMap(read_saliency_map(path, read_image_size(image.path)))
        case FixationTable():
            for scanpaths in read_scanpath_table(source, [image.id for image in images]):
                yield ScanpathSample(list(map(np.array, scanpaths)))
        case ModelFunction(function, options):
            for name, path in images:
                yield create_function_model(
                    function, options, read_image(path), derive_seed(seed, name)
                )
