"""The fitted observer's cues on the stimuli of an eye-tracking study."""

from collections.abc import Sequence

import numpy as np

from stereogaze.core.progress import track_progress
from stereogaze.fixation.models.fitted.cues import compute_cues
from stereogaze.io.arrays import open_record_writer
from stereogaze.io.images import read_image
from stereogaze.study.fixation.parameters import ImageFile


def compute_batch_cues(output_path: str, *, images: Sequence[ImageFile]) -> None:
    """Write a record per image with the cues' `names` and their maps, `cues`."""
    with open_record_writer(output_path) as write_record:
        for image in track_progress(images, "Computing cues"):
            names, cues = compute_cues(read_image(image.path))
            write_record({"names": names, "cues": cues.astype(np.float16)})
