"""Checks of the neural observer's prerequisites that import no numerical library."""

import importlib.util
from pathlib import Path

from stereogaze.core.errors import InputError

BACKBONE_NAME = "facebook/dinov2-small"
BACKBONE_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WEIGHTS_NAME = "model.safetensors"

_REQUIRED_MODULES = ("torch", "safetensors", "huggingface_hub")


def check_neural_extra() -> None:
    """Raise `InputError`, with the installation command, unless the extra `neural` is installed."""
    if missing := [name for name in _REQUIRED_MODULES if not importlib.util.find_spec(name)]:
        raise InputError(
            f"the observer neural needs {', '.join(missing)}; install the extra neural by running "
            "pip install '.[neural]' in stereogaze's source directory"
        )


def find_backbone_weights(directory: str | Path) -> Path:
    """Return the weight file in a user's backbone `directory`, or raise `InputError`."""
    path = Path(directory).expanduser() / WEIGHTS_NAME
    if not path.is_file():
        raise InputError(
            f"backbone must be a directory with the {WEIGHTS_NAME} of {BACKBONE_NAME}; "
            f"{path} does not exist"
        )
    return path
