"""The patch maps of stimuli, computed without their padding."""

from collections.abc import Sequence

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import compute_luminance
from stereogaze.core.progress import track_progress
from stereogaze.fixation.models.bayesian.parameters import ResponseParameters
from stereogaze.fixation.models.bayesian.response import compute_patch_maps
from stereogaze.io.arrays import open_record_writer
from stereogaze.io.images import read_image
from stereogaze.study.fixation.parameters import ImageFile

_PADDING_TOLERANCE = 3  # in grey levels
_JPEG_BLOCK_PX = 8  # ringing extends up to one block into the padding


def find_content_range(is_content: np.ndarray, patch_px: int) -> tuple[int, int]:
    """Return the start and the end of the complete patches between the padding of one axis."""
    indices = np.flatnonzero(is_content)
    if not len(indices):
        return 0, 0
    start = indices[0] + _JPEG_BLOCK_PX if indices[0] else 0
    end = indices[-1] + 1 - (0 if is_content[-1] else _JPEG_BLOCK_PX)
    return int(-(-start // patch_px) * patch_px), int(end // patch_px * patch_px)


def read_content(
    path: str, padding_grey: int | None, patch_px: int
) -> tuple[np.ndarray, tuple[int, int]]:
    """Return the complete patches of an image that contain no padding, and their x, y origin."""
    image = read_image(path)
    is_content = np.ones(image.shape[:2], bool)
    if padding_grey is not None:
        is_content = (
            np.abs(compute_luminance(image).astype(int) - padding_grey) > _PADDING_TOLERANCE
        )
    left, right = find_content_range(is_content.any(axis=0), patch_px)
    top, bottom = find_content_range(is_content.any(axis=1), patch_px)
    if right <= left or bottom <= top:
        raise InputError(f"{path} has no patch of {patch_px} px outside its padding")
    return image[top:bottom, left:right], (left, top)


def compute_batch_maps(
    output_path: str,
    *,
    images: Sequence[ImageFile],
    padding_grey: int | None,
    patch_px: int,
    brisque_window_px: int,
) -> None:
    """Write a record per image: its `name`, the content's `origin` and the four `maps`."""
    recipe = ResponseParameters(tau=1, brisque_window_px=brisque_window_px)
    with open_record_writer(output_path) as write_record:
        for image in track_progress(images, "Computing patch maps"):
            content, origin = read_content(image.path, padding_grey, patch_px)
            maps = np.array(compute_patch_maps(content, recipe, patch_px=patch_px), np.float32)
            write_record({"name": image.id, "origin": origin, "maps": maps})
