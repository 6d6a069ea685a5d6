"""Camera pairs for the defect benchmark, split by scene, and the defects that are added to them."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from stereogaze import read_stereo
from stereogaze.core.image_arrays import convert_to_rgb
from stereogaze.core.resampling import downscale_to_pixel_count
from stereogaze.io.images import read_image

type Pair = tuple[np.ndarray, np.ndarray]


def parse_scene_arguments(description: str | None) -> argparse.Namespace:
    """Parse the arguments of `load_scenes` from the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--live", type=Path)
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    return parser.parse_args()


def load_scenes(data: Path, live: Path | None, half: str) -> Iterator[tuple[str, Pair]]:
    """Yield the `tuning` or `held-out` half: alternate scenes of each source, sorted by name.

    Middlebury's variants of a scene, such as Cloth1 to Cloth4, are in the same half.
    """
    photos = data / "photos"
    sources = [
        {p.parent.name: (p, p.with_name("im1.png")) for p in data.glob("middlebury/*/*/im0.png")},
        {
            p.stem: (p, p.with_name(p.name.replace("_l", "_r")))
            for p in (live.glob("refimgs/*_l.bmp") if live else ())
        },
        {
            "calf": (photos / "calf-left-right.jpg",),
            "church": (photos / "church_left.jpg", photos / "church_right.jpg"),
            "frozenpond": (photos / "frozenpond.mpo",),
            "stereograph": (photos / "stereograph.left-right.jpg",),
        },
    ]
    for source in sources:
        families = sorted({name.rstrip("1234") for name in source})
        for name, paths in sorted(source.items()):
            if families.index(name.rstrip("1234")) % 2 == (half == "held-out"):
                views = read_stereo(paths[0]) if len(paths) == 1 else map(read_image, paths)
                left, right = (
                    downscale_to_pixel_count(convert_to_rgb(v), 960 * 540) for v in views
                )
                yield name, (left, right)


def shift_pair(left: np.ndarray, right: np.ndarray, fraction: float) -> Pair:
    """Add `fraction` of the width to the disparity, by cropping opposite sides."""
    shift, width = round(fraction * left.shape[1]), left.shape[1]
    start, end = max(shift, 0), max(-shift, 0)
    return left[:, start : width - end], right[:, end : width - start]


def warp_view(view: np.ndarray, degrees: float = 0, scale: float = 1, dy: float = 0) -> np.ndarray:
    """Rotate and scale `view` about its centre, and move it down by `dy` pixels."""
    height, width = view.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, scale)
    matrix[1, 2] += dy
    return cv2.warpAffine(
        view, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )


def apply_gains(view: np.ndarray, stops: np.ndarray | float) -> np.ndarray:
    """Multiply the light of each channel by `2 ** stops`, for a display gamma of 2.2."""
    return np.clip(np.rint(view * 2 ** (np.asarray(stops) / 2.2)), 0, 255).astype(np.uint8)


def add_finger(view: np.ndarray, rng: np.random.Generator, fraction: float) -> np.ndarray:
    """Cover `fraction` of `view` with a defocused half ellipse that enters from a random edge."""
    height, width = view.shape[:2]
    along, edge = rng.uniform(0.35, 0.65), rng.integers(4)
    x, y = ((0, along), (1, along), (along, 0), (along, 1))[edge]
    rows, columns = np.ogrid[:height, :width]
    is_inside = (columns / width - x) ** 2 + (rows / height - y) ** 2 < 2 * fraction / np.pi
    alpha = cv2.GaussianBlur(is_inside.astype(np.float32), (0, 0), width / 150)[..., None]
    color = np.array([200, 130, 105]) * rng.uniform(0.15, 1)
    return np.rint(view * (1 - alpha) + color * alpha).astype(np.uint8)


def add_object(left: np.ndarray, right: np.ndarray, rng: np.random.Generator, d: int) -> Pair:
    """Paste a textured square of 0.5% of the image at the disparity `d`."""
    height, width = left.shape[:2]
    side = round(np.sqrt(0.005 * height * width))
    texture = cv2.resize(
        rng.integers(0, 256, (8, 8, 3), np.uint8), (side, side), interpolation=cv2.INTER_CUBIC
    )
    x, y = rng.integers(max(0, -d), width - side - max(0, d)), rng.integers(height - side)
    left, right = left.copy(), right.copy()
    left[y : y + side, x : x + side] = right[y : y + side, x + d : x + d + side] = texture
    return left, right
