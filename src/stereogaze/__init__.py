"""Stereo discomfort from cheap disparity maps, and fixations under compression."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that the command line and the workflow start without NumPy.
_MODULES_BY_NAME = {
    "Display": "core.display",
    "FittedObserver": "fixation.models.fitted.observer",
    "InputError": "core.errors",
    "NeuralObserver": "fixation.models.neural.observer",
    "assess_comfort": "comfort.assessment",
    "assess_video_frames": "comfort.video.assessment",
    "assess_video_shots": "comfort.video.assessment",
    "compare_scanpaths": "fixation.metrics.scanpaths",
    "compute_saliency_metrics": "fixation.metrics.saliency",
    "detect_view_order": "defects.view_order",
    "estimate_disparity": "disparity.estimate",
    "evaluate_features": "prediction.cross_validation",
    "extract_features": "features.chen2016",
    "load_model": "prediction.model",
    "local_brisque": "quality.brisque",
    "read_image": "io.images",
    "read_stereo": "io.stereo.containers",
    "simulate_scanpath": "fixation.simulation",
}
__all__ = list(_MODULES_BY_NAME)


def __getattr__(name: str) -> Any:
    if name not in _MODULES_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
