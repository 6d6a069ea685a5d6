"""Image file suffixes and directory listing."""

from pathlib import Path

STEREO_SUFFIXES = frozenset({".mpo", ".jps", ".pns"})
IMAGE_SUFFIXES = STEREO_SUFFIXES | {
    *(".bmp", ".heic", ".heif", ".jp2", ".jpeg", ".jpg"),
    *(".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
}


def list_image_files(directory: str | Path) -> list[Path]:
    """Return the images directly in `directory`, sorted by name, without hidden files."""
    return [
        path
        for path in sorted(Path(directory).iterdir())
        if path.suffix.lower() in IMAGE_SUFFIXES
        and not path.name.startswith(".")
        and not path.is_dir()
    ]
