"""Disparity maps in the formats that other programs write."""

from pathlib import Path

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_PIXELS
from stereogaze.io.image_headers import open_image


def read_map(path: str | Path) -> np.ndarray:
    """Read a single-channel NPY, PFM, PNG or TIFF file as float32 (H, W), top row first."""
    values: np.ndarray
    if Path(path).suffix.lower() == ".npy":
        try:
            values = np.lib.format.open_memmap(path, mode="r")
        except FileNotFoundError:
            raise InputError(f"{path} does not exist") from None
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{path} is not a readable NPY array: {error}") from None
    else:
        with open_image(path) as image:
            if image.mode == "P":
                raise InputError(
                    f"{path} is a palette image; a disparity map must be single-channel"
                )
            values = np.array(image)
    if values.ndim != 2 or values.dtype.kind not in "uif":
        raise InputError(
            f"{path} must be a 2-D numeric array; got {values.dtype} of shape {values.shape}"
        )
    if values.size > MAX_PIXELS:
        raise InputError(f"{path} is over the limit of {MAX_PIXELS:,} pixels")
    return np.array(values, np.float32, order="C")
