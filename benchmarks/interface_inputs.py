"""Small and large input files for `benchmarks.interfaces`."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.inputs import Size, resize_scene
from benchmarks.video import write_panning_clip
from stereogaze.datasets.middlebury import Scene
from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv

_TINY_SIZE = (64, 64)
_SCANPATH_LENGTH = 10


@dataclass(frozen=True)
class InputWriter:
    """Writes inputs made from `scene` into `directory`. Each method returns the new path."""

    scene: Scene
    directory: Path

    def resize_views(self, size: Size) -> tuple[np.ndarray, np.ndarray]:
        scene = resize_scene(self.scene, size)
        return scene.left, scene.right

    def write_photograph(self, size: Size) -> Path:
        path = self.directory / f"{size[0]}.jpg"
        Image.fromarray(self.resize_views(size)[0]).save(path, quality=90)
        return path

    def write_pair(self, size: Size, suffix: str = ".left-right.jpg") -> Path:
        """Write a side-by-side JPEG, or an MPO if `suffix` is `.mpo`."""
        path, views = self.directory / f"{size[0]}{suffix}", self.resize_views(size)
        if suffix == ".mpo":
            left, right = map(Image.fromarray, views)
            left.save(path, quality=90, save_all=True, append_images=[right])
        else:
            Image.fromarray(np.hstack(views)).save(path, quality=90)
        return path

    def copy_file(self, source: Path, count: int) -> Path:
        """Fill a new directory with `count` copies of `source`."""
        (directory := self.directory / f"{count}-copies-of-{source.stem}").mkdir(exist_ok=True)
        for index in range(count):
            source.copy(directory / f"{index}{''.join(source.suffixes)}")
        return directory

    def write_clip(self, size: Size, frame_count: int, shot_length: int | None = None) -> Path:
        path = self.directory / f"{size[0]}-{frame_count}.hsbs.mp4"
        write_panning_clip(path, self.scene, size, frame_count, shot_length)
        return path

    def write_ratings(self, pair_ids: list[str], rater_count: int) -> Path:
        """Write a sheet with one row per rating."""
        ratings = np.random.default_rng(0).integers(1, 6, (len(pair_ids), rater_count))
        rows = [(pair_ids[i], f"r{j}", value) for (i, j), value in np.ndenumerate(ratings)]
        path = self.directory / f"{ratings.size}-ratings.csv"
        write_text(path, format_csv(("id", "rater", "rating"), rows))
        return path

    def write_fixations(self, image_count: int, observer_count: int) -> Path:
        """Write a directory of images with the table `fixations.csv`."""
        directory = self.copy_file(self.write_photograph(_TINY_SIZE), image_count)
        shape = image_count, observer_count, _SCANPATH_LENGTH
        points = np.random.default_rng(0).uniform(4, 60, (*shape, 2)).round(1)
        rows = [(f"{index[0]}.jpg", *index[1:], *points[index]) for index in np.ndindex(shape)]
        header = "image", "observer", "order", "x", "y"
        write_text(directory / "fixations.csv", format_csv(header, rows))
        return directory

    def write_middlebury_scenes(self, size: Size, count: int) -> Path:
        """Write `count` scenes in MiddEval3's layout."""
        scene, root = resize_scene(self.scene, size), self.directory / f"{count}-scenes"
        (first := root / "scene0").mkdir(parents=True)
        for name, view in (("im0.png", scene.left), ("im1.png", scene.right)):
            cv2.imwrite(first / name, view[..., ::-1])
        cv2.imwrite(first / "disp0GT.pfm", np.nan_to_num(-scene.truth, nan=np.inf))
        for index in range(1, count):
            first.copy(root / f"scene{index}")
        return root
