"""The trainable network that maps the backbone's features to a response on a finer grid."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from stereogaze.fixation.models.neural.backbone import FEATURE_COUNT
from stereogaze.fixation.models.posterior.centre_bias import compute_position_terms

MEMBER_COUNT = 4
CHANNEL_COUNT = 16
CELLS_PER_PATCH = 3
"""The number of output cells along each side of a patch."""

_INITIAL_BLUR_DEG = 0.3
_INITIAL_CENTRE_BIAS = (-0.8, -0.8, 0, 0, 0, 0, 0)


def _build_upsampling_matrix(patch_count: int, sigma_patches: Tensor) -> Tensor:
    """Build the (cells, patches) matrix of bicubic upsampling followed by a Gaussian filter."""
    cell_count = CELLS_PER_PATCH * patch_count
    identity = torch.eye(patch_count)[None, None]
    upsampling = functional.interpolate(identity, (cell_count, patch_count), mode="bicubic")[0, 0]
    positions = torch.arange(cell_count, device=sigma_patches.device) / CELLS_PER_PATCH
    exponents = -0.5 * ((positions[:, None] - positions) / sigma_patches) ** 2
    # The limit avoids slow subnormal arithmetic in the matrix products.
    return exponents.clamp(min=-25).softmax(dim=1) @ upsampling.to(sigma_patches.device)


class Readout(nn.Module):
    """An ensemble of `MEMBER_COUNT` networks, each a group of the same convolutions."""

    feature_mean: Tensor

    def __init__(self) -> None:
        super().__init__()
        width = MEMBER_COUNT * CHANNEL_COUNT
        self.register_buffer("feature_mean", torch.zeros(FEATURE_COUNT))
        self.projection = nn.Linear(FEATURE_COUNT, width)
        self.spatial = nn.Conv2d(width, width, 3, padding=1, groups=MEMBER_COUNT)
        self.output = nn.Conv2d(width, MEMBER_COUNT, 1, groups=MEMBER_COUNT)
        self.log_blur_deg = nn.Parameter(torch.tensor(_INITIAL_BLUR_DEG).log())
        self.centre_bias = nn.Parameter(torch.tensor(_INITIAL_CENTRE_BIAS))

    def forward(
        self, features: Tensor, size_deg: tuple[float, float], channel_gains: Tensor | float = 1.0
    ) -> Tensor:
        """Return each member's log response, with shape (members, rows, columns).

        `size_deg` is the image's width and height in degrees. `channel_gains` multiplies the
        centred features of each hidden channel, for dropout.
        """
        weight = self.projection.weight * channel_gains
        bias = self.projection.bias - weight @ self.feature_mean
        hidden = functional.gelu(functional.linear(features, weight, bias)).permute(2, 0, 1)[None]
        logits = self.output(hidden + functional.gelu(self.spatial(hidden)))[0]
        vertical, horizontal = (
            _build_upsampling_matrix(patch_count, self.log_blur_deg.exp() * patch_count / side_deg)
            for patch_count, side_deg in zip(logits.shape[1:], size_deg[::-1], strict=True)
        )
        return vertical @ logits @ horizontal.T

    def compute_log_centre_bias(self, shape: tuple[int, ...]) -> Tensor:
        """Evaluate the log centre bias on a grid of `shape`."""
        terms = torch.as_tensor(compute_position_terms(shape), device=self.centre_bias.device)
        return (self.centre_bias @ terms).view(shape)


def create_readout(seed: int = 0) -> Readout:
    """Create a randomly initialised readout, without changing torch's global random state."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return Readout()
