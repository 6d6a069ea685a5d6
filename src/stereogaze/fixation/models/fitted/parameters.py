"""The fitted observer's parameters and their JSON file format."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.fixation.models.fitted.network import POOLING_SIGMAS, UNIT_COUNT, Weights
from stereogaze.fixation.models.posterior.centre_bias import compute_position_terms
from stereogaze.fixation.models.posterior.saccades import TERMS
from stereogaze.io.atomic import write_json

SHIPPED_FILE = Path(__file__).parent / "data/fitted_observer.json"


@dataclass(frozen=True, eq=False)
class ObserverParameters:
    """The cue names, the network weights, one weight per saccade term, and a provenance note."""

    cues: tuple[str, ...]
    network: Weights
    saccades: np.ndarray
    origin: str = ""


def get_weight_shapes(cue_count: int) -> dict[str, tuple[int, ...]]:
    """Return the shape of each weight array, by its key in the parameter file."""
    return {
        "scale": (cue_count, 1),
        "first": (UNIT_COUNT, cue_count),
        "first_bias": (UNIT_COUNT, 1),
        "second": (UNIT_COUNT, UNIT_COUNT * len(POOLING_SIGMAS)),
        "second_bias": (UNIT_COUNT, 1),
        "context": (UNIT_COUNT, UNIT_COUNT),
        "output": (UNIT_COUNT,),
        "direct": (cue_count,),
        "centre_bias": (len(compute_position_terms((1, 1))),),
    }


def _format_float32(values: np.ndarray) -> list[str]:
    """Format each of `values` as the shortest decimal string that round-trips in float32."""
    return [str(value) for value in values.astype(np.float32).ravel()]


def save_parameters(path: str | Path, parameters: ObserverParameters) -> None:
    """Write `parameters` to `path` as JSON, atomically."""
    saccade_weights = map(float, _format_float32(parameters.saccades))
    network = {name: " ".join(_format_float32(array)) for name, array in parameters.network.items()}
    write_json(
        path,
        {
            "origin": parameters.origin,
            "saccades": dict(zip(TERMS, saccade_weights, strict=True)),
            "cues": " ".join(parameters.cues),
            "network": network,
        },
    )


def load_parameters(path: str | Path) -> ObserverParameters:
    """Read a file written by `save_parameters`; raise `InputError` if it is malformed."""
    try:
        document = json.loads(Path(path).read_bytes())
        cues = tuple(document["cues"].split())
        network = {
            name: np.array(document["network"][name].split(), np.float32).reshape(shape)
            for name, shape in get_weight_shapes(len(cues)).items()
        }
        saccades = np.array([document["saccades"][term] for term in TERMS], np.float32)
        if not all(np.isfinite(values).all() for values in (saccades, *network.values())):
            raise ValueError("weights must be finite")
        return ObserverParameters(cues, network, saccades, document["origin"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        reason = f"missing key {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a fitted observer's parameter file: {reason}") from None


@functools.cache
def load_shipped_parameters() -> ObserverParameters:
    """Load the bundled parameters, fitted to the first 160 images of OSIE (Xu et al. 2014)."""
    return load_parameters(SHIPPED_FILE)
