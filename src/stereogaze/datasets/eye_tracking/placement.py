"""The placement of an image on a screen, and the units of recorded positions."""

from stereogaze.datasets.eye_tracking.options import Placement, RecordingOptions
from stereogaze.datasets.eye_tracking.records import Point, Rectangle, Size

_FULL_SCALE = {"fraction": 1, "percent": 100}


def place_image(image_size: Size, screen_size: Size | None, placement: Placement) -> Rectangle:
    """Return the image's area on the screen. Without a screen, the image is its own frame."""
    if not isinstance(placement, str):
        return Rectangle(*placement)
    if screen_size is None or placement == "stretch":
        return Rectangle(0, 0, *(screen_size or image_size))
    (width, height), (screen_width, screen_height) = image_size, screen_size
    scale = min(screen_width / width, screen_height / height) if placement == "fit" else 1
    left, top = (screen_width - scale * width) / 2, (screen_height - scale * height) / 2
    return Rectangle(left, top, scale * width, scale * height)


def convert_to_pixels(x: float, y: float, frame_size: Size, options: RecordingOptions) -> Point:
    """Convert a recorded position to pixels from the top left of the screen or the image."""
    width, height = frame_size
    if full_scale := _FULL_SCALE.get(options.units):
        x, y = x * width / full_scale, y * height / full_scale
    match options.origin:
        case "centre":
            return width / 2 + x, height / 2 - y
        case "bottom_left":
            return x, height - y
    return x, y
