"""Patch features from the frozen vision transformer DINOv2-small (Oquab et al. 2024).

The forward pass equals that of `transformers.Dinov2Model`, whose import takes as long as five
images, and stops at the last block that the readout uses.
"""

import functools
import math
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional
lazy from huggingface_hub import hf_hub_download

from stereogaze.core.errors import InputError
from stereogaze.fixation.density import compute_cell_grid
from stereogaze.fixation.models.neural.availability import (
    BACKBONE_NAME,
    BACKBONE_REVISION,
    WEIGHTS_NAME,
    find_backbone_weights,
)

PATCH_PX = 14
PATCH_COUNT = 32 * 24
FEATURE_BLOCKS = (4, 8, 10, 12)
"""The transformer blocks, counted from 1, whose outputs are the features."""
BLOCK_WIDTH = 384
FEATURE_COUNT = BLOCK_WIDTH * len(FEATURE_BLOCKS)

_HEAD_COUNT = 6
_POSITION_GRID_SIDE = 37
_NORM_EPSILON = 1e-6
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def select_device() -> torch.device:
    """Return the GPU if there is one, and the CPU otherwise."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def prepare_image(rgb: np.ndarray) -> Tensor:
    """Resample 8-bit `rgb` to about `PATCH_COUNT` patches, normalised, with shape (1, 3, H, W)."""
    height, width = (PATCH_PX * count for count in compute_cell_grid(rgb.shape, PATCH_COUNT))
    is_reduced = height <= rgb.shape[0] or width <= rgb.shape[1]
    interpolation = cv2.INTER_AREA if is_reduced else cv2.INTER_CUBIC
    pixels = cv2.resize(rgb, (width, height), interpolation=interpolation) / np.float32(255)
    return torch.from_numpy((pixels - _IMAGENET_MEAN) / _IMAGENET_DEVIATION).permute(2, 0, 1)[None]


class Backbone:
    """DINOv2-small with the `weights` of its checkpoint, on `device`."""

    def __init__(self, weights: dict[str, Tensor], device: torch.device) -> None:
        self.device = device
        self._weights = {name: value.to(device, torch.float32) for name, value in weights.items()}
        self._embed_positions = functools.lru_cache(8)(self._interpolate_positions)

    @functools.cached_property
    def signature(self) -> np.ndarray:
        """The features of a fixed pattern, which identify the weights regardless of their file."""
        pattern = torch.arange(3 * PATCH_PX**2).sin().view(1, 3, PATCH_PX, PATCH_PX)
        return self.run_blocks(pattern).flatten().cpu().numpy()

    def compute_features(self, rgb: np.ndarray) -> Tensor:
        """Return the features of 8-bit `rgb`, with shape (rows, columns, `FEATURE_COUNT`)."""
        return self.run_blocks(prepare_image(rgb))

    @torch.no_grad()
    def run_blocks(self, pixels: Tensor) -> Tensor:
        """Return the standardised patch tokens of each of `FEATURE_BLOCKS` for one image."""
        # A linear layer in place of the convolution, which CUDA would round to TensorFloat-32.
        patches = functional.unfold(pixels.to(self.device), PATCH_PX, stride=PATCH_PX)[0].T
        shape = pixels.shape[2] // PATCH_PX, pixels.shape[3] // PATCH_PX
        patch_tokens = self._apply_linear("embeddings.patch_embeddings.projection", patches)
        tokens = torch.cat([self._weights["embeddings.cls_token"][0], patch_tokens])
        tokens += self._embed_positions(shape)
        outputs = []
        for index in range(max(FEATURE_BLOCKS)):
            self._update_tokens(f"encoder.layer.{index}", tokens)
            if index + 1 in FEATURE_BLOCKS:
                outputs.append(functional.layer_norm(tokens[1:], (BLOCK_WIDTH,)))
        return torch.cat(outputs, dim=1).view(*shape, FEATURE_COUNT)

    def _interpolate_positions(self, shape: tuple[int, int]) -> Tensor:
        embeddings = self._weights["embeddings.position_embeddings"][0].cpu()
        grid = embeddings[1:].T.reshape(1, BLOCK_WIDTH, _POSITION_GRID_SIDE, _POSITION_GRID_SIDE)
        resized = functional.interpolate(grid, shape, mode="bicubic")
        rows = [embeddings[:1], resized.reshape(BLOCK_WIDTH, math.prod(shape)).T]
        return torch.cat(rows).to(self.device)

    def _update_tokens(self, block: str, tokens: Tensor) -> None:
        """Add the attention and the perceptron of `block` to `tokens`, in place."""
        inputs = self._apply_norm(f"{block}.norm1", tokens)
        query, key, value = (
            self._apply_linear(f"{block}.attention.attention.{name}", inputs)
            .view(1, len(tokens), _HEAD_COUNT, -1)
            .transpose(1, 2)
            for name in ("query", "key", "value")
        )
        heads = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2)
        update = self._apply_linear(f"{block}.attention.output.dense", heads.reshape(tokens.shape))
        tokens.addcmul_(update, self._weights[f"{block}.layer_scale1.lambda1"])
        hidden = self._apply_linear(f"{block}.mlp.fc1", self._apply_norm(f"{block}.norm2", tokens))
        update = self._apply_linear(f"{block}.mlp.fc2", functional.gelu(hidden))
        tokens.addcmul_(update, self._weights[f"{block}.layer_scale2.lambda1"])

    def _apply_linear(self, layer: str, inputs: Tensor) -> Tensor:
        weight, bias = self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]
        return functional.linear(inputs, weight.flatten(1), bias)

    def _apply_norm(self, layer: str, inputs: Tensor) -> Tensor:
        weight, bias = self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]
        return functional.layer_norm(inputs, (BLOCK_WIDTH,), weight, bias, _NORM_EPSILON)


def download_weights() -> Path:
    """Return the pinned weight file in the hub's cache. Only the first call needs the network."""
    try:
        return Path(hf_hub_download(BACKBONE_NAME, WEIGHTS_NAME, revision=BACKBONE_REVISION))
    except Exception as error:  # the HTTP client's errors have no base class in common with OSError
        raise InputError(
            f"cannot download {BACKBONE_NAME} from the Hugging Face hub; without a network, set "
            f"backbone to a directory with its {WEIGHTS_NAME}. The cause: {error}"
        ) from None


def load_backbone(directory: str | Path | None = None) -> Backbone:
    """Load the backbone from `directory` or, by default, from the hub, once per version."""
    if directory is None:
        return _load_pinned_backbone()
    path = find_backbone_weights(directory).resolve()
    return _read_backbone(path, path.stat().st_ctime_ns)


@functools.cache
def _load_pinned_backbone() -> Backbone:
    return _read_backbone(download_weights(), 0)


@functools.lru_cache(1)
def _read_backbone(path: Path, change_time_ns: int) -> Backbone:
    message = f"{path} does not contain the weights of {BACKBONE_NAME}"
    try:
        weights = load_file(path)
        is_valid = np.isfinite(Backbone(weights, torch.device("cpu")).signature).all()
    except (SafetensorError, KeyError, RuntimeError) as error:
        reason = f"missing tensor {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{message}: {reason}") from None
    if not is_valid:
        raise InputError(f"{message}: its output is not finite")
    return Backbone(weights, select_device())
