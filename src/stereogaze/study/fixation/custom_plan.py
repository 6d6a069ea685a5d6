"""The validated and tracked sources of users' gaze models."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path, PurePosixPath

from stereogaze.core.errors import InputError
from stereogaze.io.image_files import IMAGE_SUFFIXES
from stereogaze.study.fixation.custom_config import CustomModelConfig
from stereogaze.study.fixation.parameters import FixationTable, ImageFile, MapFiles, ModelFunction
from stereogaze.study.fixation.recording_config import RecordingConfig
from stereogaze.study.pipeline.file_hashes import FileHashCache
from stereogaze.study.pipeline.fingerprints import check_module_exists, hash_code, hash_value
from stereogaze.study.pipeline.parameters import Plugins, TrackedBy
lazy from stereogaze.study.fixation.scanpath_tables import read_scanpath_table


def track_model_source(
    config: CustomModelConfig,
    stimuli: Sequence[ImageFile],
    image_directory: str | None,
    file_hashes: FileHashCache,
) -> Plugins | TrackedBy:
    """Return a model's function, its map of each of `stimuli`, or its table of scanpaths."""
    if config.function:
        check_module_exists(config.function.partition(":")[0])
        return Plugins(ModelFunction(config.function, config.options), (config.function,))
    if image_directory is None:
        raise InputError("maps and scanpaths need fixation.people.images and .fixations")
    names = [image.id for image in stimuli]
    if config.maps:
        paths = _find_map_files(config.maps, names)
        for path, image in zip(paths, stimuli, strict=True):
            if file_hashes.get_hash(path) == file_hashes.get_hash(image.path):
                raise InputError(f"{path} is the stimulus itself, not its saliency map")
        return TrackedBy(MapFiles(paths), list(map(file_hashes.get_hash, paths)))
    options = (config.table or RecordingConfig()).create_options()
    table = FixationTable(str(config.scanpaths), image_directory, options)

    def hash_scanpaths() -> str:
        file_hashes.get_hash(table.path)
        return hash_value(read_scanpath_table(table, names, file_hashes.get_image_size))

    key = [asdict(table), names, hash_code(__name__)]
    return TrackedBy(table, file_hashes.memoize(key, hash_scanpaths))


def _find_map_files(location: str, image_names: Sequence[str]) -> list[str]:
    """Return each image's map, from a directory or from a path that contains `{id}`."""
    stems = [str(PurePosixPath(name).with_suffix("")) for name in image_names]
    if "{id}" in location:
        paths = [location.replace("{id}", stem) for stem in stems]
    else:
        files = _index_map_files(location)
        paths = []
        for name, stem in zip(image_names, stems, strict=True):
            keys = name, stem, os.path.basename(name), os.path.basename(stem)
            matches = next(filter(None, (files.get(_normalize_name(key)) for key in keys)), None)
            if not matches:
                raise InputError(
                    f"{location} has no map of {name}; expected {stem}.npy, {stem}.png or another "
                    "image format. For other file names, give a path that contains {id}"
                )
            if len(matches) > 1:
                raise InputError(f"{' and '.join(sorted(matches))} are both maps of {name}")
            paths.append(matches[0])
    names_by_path: dict[str, str] = {}
    for name, path in zip(image_names, paths, strict=True):
        if (first_name := names_by_path.setdefault(path, name)) != name:
            raise InputError(f"{path} would be the map of both {first_name} and {name}")
    return paths


def _index_map_files(directory: str) -> dict[str, list[str]]:
    """Return the possible maps under `directory` by their relative path without its suffix."""
    if not os.path.isdir(directory):
        raise InputError(f"{directory} is not a directory")
    files = defaultdict(list)
    for path in Path(directory).rglob("[!.]*"):
        if path.suffix.lower() in {".npy", *IMAGE_SUFFIXES}:
            key = path.relative_to(directory).with_suffix("").as_posix()
            files[_normalize_name(key)].append(str(path))
    return files


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
