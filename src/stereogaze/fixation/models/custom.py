"""Users' models: saliency maps in files, and functions of an image."""

import contextlib
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from PIL import ImageOps

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_PIXELS
from stereogaze.core.plugins import call_plugin
from stereogaze.fixation.density import Size
from stereogaze.fixation.metrics.saliency import normalize_density
from stereogaze.fixation.protocols import FixationModel, PrecomputedMap, ScanpathSample
from stereogaze.fixation.validation import validate_fixations, validate_saliency_map
from stereogaze.io.image_headers import open_image

_MAX_CHANNEL_DIFFERENCE = 8  # of a grey map that was saved as a lossy RGB image


def read_saliency_map(path: str, size: Size) -> np.ndarray:
    """Read a NumPy file or a grey image at its full precision, as the map of an image of `size`."""
    if Path(path).suffix.lower() == ".npy":
        try:
            values = np.lib.format.open_memmap(path, mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{path} is not a readable NPY array: {error}") from None
        if values.size > MAX_PIXELS:
            raise InputError(f"{path} is over the limit of {MAX_PIXELS:,} pixels")
        return validate_saliency_map(values, size, path)
    with open_image(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode != "P" and len(image.getbands()) == 1:
            return validate_saliency_map(np.asarray(image), size, path)
        channels = np.asarray(image.convert("RGBA"))
    if np.ptp(channels[..., :3], axis=-1).max() > _MAX_CHANNEL_DIFFERENCE:
        raise InputError(f"{path} has colours; a saliency map must be grey, not a heat map")
    if np.ptp(channels[..., 3]):
        raise InputError(f"{path} has transparency; a saliency map must be opaque")
    return validate_saliency_map(channels[..., :3].mean(axis=-1), size, path)


def create_function_model(
    function: str, options: Mapping[str, Any], image: np.ndarray, seed: int
) -> FixationModel:
    """Call `function` on an RGB copy of `image`, and validate what it returns.

    That is a saliency map, one or several scanpaths, or an object with the methods of
    `fixation.protocols`. `function` receives `seed` if it has a parameter of that name.
    """
    pixels = np.dstack([image] * 3) if image.ndim == 2 else image.copy()
    if _accepts_seed(function):
        options = {"seed": _reduce_seed(seed), **options}
    result = call_plugin(function, (pixels,), options)
    size, name = (image.shape[1], image.shape[0]), f"the result of {function}"
    if hasattr(result, "density") or hasattr(result, "simulate_scanpaths"):
        return _wrap_model(result, size, function)
    if isinstance(result, list | tuple) and result and _is_matrix(result[0]):
        return ScanpathSample([validate_fixations(rows, size, name) for rows in result])
    try:
        values = np.asarray(result)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be convertible to a NumPy array: {error}") from None
    if values.ndim < 2:
        raise InputError(f"{name} must be a saliency map, scanpaths or a model; got {result!r:.80}")
    if values.shape == pixels.shape:
        raise InputError(f"{name} has 3 channels; a saliency map must be a 2-D array")
    if values.size and values.shape[-1] in (2, 3):
        scanpaths = values.reshape(-1, *values.shape[-2:])
        return ScanpathSample([validate_fixations(rows, size, name) for rows in scanpaths])
    return PrecomputedMap(validate_saliency_map(values, size, name))


def _is_matrix(value: Any) -> bool:
    with contextlib.suppress(ValueError):  # ragged
        return np.ndim(value) == 2
    return False


def _accepts_seed(function: str) -> bool:
    with contextlib.suppress(Exception):  # `call_plugin` reports a failed import
        return "seed" in inspect.signature(pkgutil.resolve_name(function)).parameters
    return False


def _reduce_seed(seed: int) -> int:
    """Hash `seed` to the 32 bits that every library's generator accepts."""
    return int(np.random.SeedSequence(seed).generate_state(1)[0])


def _wrap_model(model: Any, size: Size, function: str) -> FixationModel:
    """Return an object with the protocol members of `model`, whose results are validated."""

    def call_method(method: str, *args: Any, **kwargs: Any) -> tuple[Any, str]:
        name = f"{method}() of the model from {function}"
        try:
            return getattr(model, method)(*args, **kwargs), name
        except Exception as error:
            raise InputError(f"{name} failed: {type(error).__name__}: {error}") from error

    def compute_density(history: np.ndarray | None = None) -> np.ndarray:
        values, name = call_method("density", *([] if history is None else [history.copy()]))
        return normalize_density(validate_saliency_map(values, size, name))

    def simulate_scanpaths(*, paths: int, fixations: int, seed: int) -> list[np.ndarray]:
        scanpaths, name = call_method(
            "simulate_scanpaths", paths=paths, fixations=fixations, seed=_reduce_seed(seed)
        )
        if not np.iterable(scanpaths) or not len(scanpaths := list(scanpaths)):
            raise InputError(f"{name} must return at least one scanpath; got {scanpaths!r:.80}")
        scanpaths = [validate_fixations(rows, size, name) for rows in scanpaths]
        if not hasattr(model, "predict_durations"):
            return scanpaths
        timed_scanpaths = []
        for rows in scanpaths:
            durations, name = call_method("predict_durations", rows[:, :2].copy())
            if np.shape(durations) != (len(rows),):
                raise InputError(
                    f"{name} must have shape {(len(rows),)}; got {np.shape(durations)}"
                )
            timed_scanpaths.append(validate_fixations(np.c_[rows[:, :2], durations], size, name))
        return timed_scanpaths

    methods: dict[str, Callable[..., Any]] = {
        "density": compute_density,
        "simulate_scanpaths": simulate_scanpaths,
    }
    wrapper = SimpleNamespace({key: value for key, value in methods.items() if hasattr(model, key)})
    if hasattr(model, "start"):
        wrapper.start = validate_fixations([model.start], size, f"start of {function}")[0, :2]
    return cast(FixationModel, wrapper)
