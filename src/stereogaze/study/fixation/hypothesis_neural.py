"""The shipped neural observer's response on the patches of stimuli, without their padding."""

from collections.abc import Sequence

import cv2

from stereogaze.core.progress import track_progress
from stereogaze.fixation.models.neural.observer import NeuralObserver
from stereogaze.io.arrays import open_record_writer
from stereogaze.quality.patches import compute_patch_grid
from stereogaze.study.fixation.hypothesis_maps import read_content
from stereogaze.study.fixation.parameters import ImageFile


def compute_batch_responses(
    output_path: str,
    *,
    images: Sequence[ImageFile],
    padding_grey: int | None,
    patch_px: int,
    px_per_degree: float,
    backbone: str | None,
) -> None:
    """Write a record per image with its `name` and its `log_response`, without a centre bias."""
    with open_record_writer(output_path) as write_record:
        for image in track_progress(images, "Computing neural responses"):
            content, _ = read_content(image.path, padding_grey, patch_px)
            observer = NeuralObserver(content, px_per_degree=px_per_degree, backbone=backbone)
            grid_size = compute_patch_grid(content.shape, patch_px)[::-1]
            log_response = cv2.resize(observer.candidates[2].reshape(observer.shape), grid_size)
            write_record({"name": image.id, "log_response": log_response})
