"""The images that the configuration names, and their stems in result paths."""

import contextlib
import functools
import importlib.util
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

lazy from skimage.data import legacy_data_dir

from stereogaze.core.errors import InputError
from stereogaze.io.atomic import read_json, write_json
from stereogaze.io.image_files import list_image_files
from stereogaze.study.fixation.parameters import (
    ImageFile,
)
from stereogaze.study.pipeline.fingerprints import hash_value
from stereogaze.study.project import STATE_DIRECTORY

_SAMPLE_PREFIX = "skimage:"


def expand_image_entry(entry: str) -> list[str]:
    """Return the file, the images in the directory, or the sample image that `entry` names."""
    if entry.startswith(_SAMPLE_PREFIX):
        samples, name = _list_sample_images(), entry.removeprefix(_SAMPLE_PREFIX)
        if name not in samples:
            raise InputError(f"scikit-image has no sample {name!r}; it has {', '.join(samples)}")
        return [samples[name]]
    if not os.path.isdir(entry):
        return [entry]
    if not (paths := list_image_files(entry)):
        raise InputError(f"the directory {entry} contains no image file")
    return [os.path.join(entry, path.name) for path in paths]


@functools.cache
def _list_sample_images() -> dict[str, str]:
    """Return the path of each image in scikit-image's wheel, by file stem.

    The result is cached for each installation, because the import would slow down every idle run.
    """
    spec = importlib.util.find_spec("skimage")
    installation = spec and spec.origin and f"{spec.origin}:{os.stat(spec.origin).st_ctime_ns}"
    cache_path = STATE_DIRECTORY / "sample_images.json"
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return dict(read_json(cache_path)[installation])
    # `data_dir` would be a download cache if pooch is installed.
    samples = {path.stem: str(path) for path in list_image_files(legacy_data_dir)}
    write_json(cache_path, {installation: samples})
    return samples


def assign_file_stems(images: Sequence[ImageFile]) -> dict[str, ImageFile]:
    """Key `images` by stems that are safe in a path and unique on case-insensitive file systems."""
    stems = [re.sub(r"[^A-Za-z0-9-]+", "_", Path(image.id).stem)[:60] for image in images]
    stem_counts = Counter(stem.lower() for stem in stems)
    return {
        stem if stem_counts[stem.lower()] == 1 else f"{stem}-{hash_value(image.id)[:8]}": image
        for stem, image in zip(stems, images, strict=True)
    }
