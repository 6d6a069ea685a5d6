"""The backbone's features of the training images."""

from collections.abc import Sequence

from stereogaze.core.image_arrays import convert_to_rgb
from stereogaze.core.progress import track_progress
from stereogaze.fixation.models.neural.backbone import load_backbone
from stereogaze.io.arrays import open_record_writer
from stereogaze.io.images import read_image
from stereogaze.study.fixation.parameters import ImageFile


def extract_batch_features(
    output_path: str, *, images: Sequence[ImageFile], backbone_directory: str | None
) -> None:
    """Write a record per image with its `id`, its `features` and the backbone's `signature`."""
    backbone = load_backbone(backbone_directory)
    with open_record_writer(output_path) as write_record:
        for image in track_progress(images, "Running the backbone"):
            features = (
                backbone.compute_features(convert_to_rgb(read_image(image.path))).half().cpu()
            )
            write_record(
                {"id": image.id, "features": features.numpy(), "signature": backbone.signature}
            )
