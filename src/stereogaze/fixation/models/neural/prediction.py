"""The part of the neural observer that needs torch: from an image to a record of arrays."""

from pathlib import Path

import numpy as np
import torch

from stereogaze.core.errors import InputError
from stereogaze.fixation.density import Size
from stereogaze.fixation.models.neural.availability import BACKBONE_NAME
from stereogaze.fixation.models.neural.backbone import load_backbone
from stereogaze.fixation.models.neural.parameters import (
    NeuralParameters,
    load_parameters,
    load_shipped_parameters,
)
from stereogaze.fixation.models.neural.terms import EMBEDDING_SIZE, compute_embeddings

_SIGNATURE_TOLERANCE = 0.1  # root mean square; allows a half-precision copy of the weights


def predict_from_image(
    rgb: np.ndarray,
    px_per_degree: float,
    parameters: NeuralParameters | str | Path | None,
    backbone_directory: str | Path | None,
) -> dict[str, np.ndarray]:
    """Run the backbone and the readout on 8-bit `rgb`, for `NeuralObserver.from_record`."""
    if isinstance(parameters, str | Path):
        parameters = load_parameters(parameters)
    parameters = parameters or load_shipped_parameters()
    if not isinstance(parameters, NeuralParameters):
        raise InputError(f"parameters must be a path; got a {type(parameters).__name__}")
    backbone = load_backbone(backbone_directory)
    if not np.std(backbone.signature - parameters.backbone_signature) < _SIGNATURE_TOLERANCE:
        raise InputError(
            f"the readout was trained on other weights than those of the backbone "
            f"{backbone_directory or BACKBONE_NAME}"
        )
    size = rgb.shape[1], rgb.shape[0]
    return predict_from_features(backbone.compute_features(rgb), size, px_per_degree, parameters)


@torch.no_grad()
def predict_from_features(
    features: torch.Tensor | np.ndarray,
    size: Size,
    px_per_degree: float,
    parameters: NeuralParameters,
) -> dict[str, np.ndarray]:
    """Average the densities of the readout's members, for `NeuralObserver.from_record`."""
    readout = parameters.readout
    features = torch.as_tensor(features).to(readout.centre_bias.device, torch.float32)
    log_responses = readout(features, (size[0] / px_per_degree, size[1] / px_per_degree))
    log_centre_bias = readout.compute_log_centre_bias(log_responses.shape[1:])
    log_responses -= (log_responses + log_centre_bias).logsumexp(dim=(1, 2), keepdim=True)
    log_response = log_responses.logsumexp(dim=0)
    return {
        "log_maps": torch.stack([log_response - log_response.mean(), log_centre_bias])
        .cpu()
        .numpy(),
        "embeddings": compute_embeddings(features[..., -EMBEDDING_SIZE:].cpu().numpy()),
        "size": np.array(size),
        "px_per_degree": np.array(px_per_degree),
        "saccade_weights": parameters.saccades,
        "duration_weights": parameters.durations,
    }
