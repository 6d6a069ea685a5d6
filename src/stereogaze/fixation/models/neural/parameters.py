"""The neural observer's parameters and their safetensors file."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from stereogaze.core.errors import InputError
from stereogaze.fixation.models.neural.backbone import FEATURE_COUNT, select_device
from stereogaze.fixation.models.neural.readout import Readout, create_readout
from stereogaze.fixation.models.neural.terms import DURATION_TERMS, SACCADE_TERMS
from stereogaze.io.atomic import open_atomic

SHIPPED_FILE = Path(__file__).parent / "data/neural_observer.safetensors"

_FORMAT_VERSION = 1
_METADATA_KEY = "stereogaze"  # a single key, because safetensors writes several in random order
_VECTOR_LENGTHS = {
    "saccades": len(SACCADE_TERMS),
    "durations": len(DURATION_TERMS),
    "backbone_signature": FEATURE_COUNT,
}


@dataclass(frozen=True, eq=False)
class NeuralParameters:
    """All that is trained, the signature of the backbone that it was trained on, and its origin."""

    readout: Readout
    saccades: np.ndarray
    durations: np.ndarray
    backbone_signature: np.ndarray
    origin: str = ""


def save_parameters(path: str | Path, parameters: NeuralParameters) -> None:
    """Write `parameters` to `path`, atomically."""
    tensors = {name: value.cpu() for name, value in parameters.readout.state_dict().items()}
    for name in _VECTOR_LENGTHS:
        tensors[name] = torch.tensor(getattr(parameters, name), dtype=torch.float32)
    metadata = json.dumps({"version": _FORMAT_VERSION, "origin": parameters.origin})
    with open_atomic(path) as file:
        file.write(safetensors.torch.save(tensors, {_METADATA_KEY: metadata}))


def _parse_parameters(path: str | Path) -> NeuralParameters:
    with safetensors.safe_open(path, "pt") as file:
        metadata = json.loads((file.metadata() or {})[_METADATA_KEY])
        if metadata["version"] != _FORMAT_VERSION:
            raise ValueError(f"version must be {_FORMAT_VERSION}; got {metadata['version']!r}")
        tensors = {name: file.get_tensor(name).float().clone() for name in file.keys()}  # noqa: SIM118
    if not all(value.isfinite().all() for value in tensors.values()):
        raise ValueError("weights must be finite")
    vectors = {name: tensors.pop(name).view(size).numpy() for name, size in _VECTOR_LENGTHS.items()}
    readout = create_readout()
    readout.load_state_dict(tensors)
    return NeuralParameters(readout.to(select_device()), **vectors, origin=str(metadata["origin"]))


def load_parameters(path: str | Path) -> NeuralParameters:
    """Read a file written by `save_parameters`; raise `InputError` if it is malformed."""
    if not Path(path).is_file():
        raise InputError(f"parameters must be a neural observer's file; {path} is not a file")
    try:
        return _parse_parameters(path)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RuntimeError) as error:
        reason = f"missing key {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a neural observer's parameter file: {reason}") from None


@functools.cache
def load_shipped_parameters() -> NeuralParameters:
    """Load the bundled parameters. data/README.md credits their training data."""
    return load_parameters(SHIPPED_FILE)
