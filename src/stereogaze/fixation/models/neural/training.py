"""Maximum-likelihood training of the neural observer on eye movements."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from stereogaze.core.progress import track_progress
from stereogaze.fixation.density import Size, estimate_fixation_density
from stereogaze.fixation.models.neural import terms
from stereogaze.fixation.models.neural.backbone import FEATURE_COUNT, select_device
from stereogaze.fixation.models.neural.observer import NeuralObserver
from stereogaze.fixation.models.neural.parameters import NeuralParameters, load_shipped_parameters
from stereogaze.fixation.models.neural.prediction import predict_from_features
from stereogaze.fixation.models.neural.readout import (
    CELLS_PER_PATCH,
    CHANNEL_COUNT,
    MEMBER_COUNT,
    Readout,
    create_readout,
)
from stereogaze.fixation.models.posterior.fitting import fit_saccade_weights

_EPOCH_COUNT = 8
_MIN_STEPS = 200
_LEARNING_RATE = 1e-3
_WARM_UP_STEPS = 50
_WEIGHT_DECAY = 0.1
_DROPOUT_RATE = 0.4
_TARGET_SIGMA_DEG = 0.1
_DURATION_LIMITS_MS = (50, 2000)
_DURATION_PENALTY = 10.0


@dataclass(frozen=True, kw_only=True)
class TrainingImage:
    """An image's `Backbone.compute_features`, in float16, and the eye movements on it."""

    features: np.ndarray
    size: Size
    px_per_degree: float
    scanpaths: Sequence[np.ndarray]
    """Rows of x, y in pixels for each viewing, without the starting fixation."""
    durations_ms: Sequence[np.ndarray] | None = None
    """Parallel to `scanpaths`, with NaN for a missing value."""
    has_order: bool = True

    def create_observer(self, parameters: NeuralParameters) -> NeuralObserver:
        return NeuralObserver.from_record(self.predict_record(parameters))

    def predict_record(self, parameters: NeuralParameters) -> dict[str, np.ndarray]:
        return predict_from_features(self.features, self.size, self.px_per_degree, parameters)


def train_observer(
    images: Sequence[TrainingImage], backbone_signature: np.ndarray, *, seed: int, origin: str = ""
) -> NeuralParameters:
    """Train the readout, then fit the saccade priors and the durations on top of it.

    The saccade or duration weights are the shipped ones if no image has the data to fit them.
    """
    rng = np.random.default_rng(seed)
    parameters = NeuralParameters(
        _train_readout(images, rng), np.empty(0), np.empty(0), backbone_signature, origin
    )
    ordered = [image for image in images if image.has_order]
    if ordered:
        observers = (image.create_observer(parameters) for image in ordered)
        scanpaths = [image.scanpaths for image in ordered]
        saccades = fit_saccade_weights(observers, scanpaths, len(terms.SACCADE_TERMS), rng)
    else:
        saccades = load_shipped_parameters().saccades
    return replace(parameters, saccades=saccades, durations=_fit_durations(ordered, parameters))


def _create_readout(images: Sequence[TrainingImage], seed: int) -> Readout:
    """Initialise a readout that centres the features of `images`."""
    readout = create_readout(seed)
    means = [image.features.mean(axis=(0, 1), dtype=np.float32) for image in images]
    readout.feature_mean = torch.from_numpy(np.mean(means, axis=0))
    readout.projection.weight.data *= 0.5
    readout.output.weight.data *= 0.1
    return readout


def _train_readout(images: Sequence[TrainingImage], rng: np.random.Generator) -> Readout:
    """Train each member by AdamW on one image per step."""
    device = select_device()
    readout = _create_readout(images, int(rng.integers(2**32))).to(device)
    targets = [torch.from_numpy(_compute_target(image)).to(device) for image in images]
    optimizer = torch.optim.AdamW(
        [
            {"params": [p for p in readout.parameters() if p.ndim > 1]},
            {
                "params": [readout.centre_bias, readout.log_blur_deg],
                "weight_decay": 0,
                "lr": 8 * _LEARNING_RATE,
            },
            {
                "params": [p for n, p in readout.named_parameters() if n.endswith(".bias")],
                "weight_decay": 0,
            },
        ],
        _LEARNING_RATE,
        betas=(0.9, 0.99),
        weight_decay=_WEIGHT_DECAY,
        fused=device.type in ("cpu", "cuda"),
    )
    epoch_count = max(_EPOCH_COUNT, math.ceil(_MIN_STEPS / len(images)))
    order = np.concatenate([rng.permutation(len(images)) for _ in range(epoch_count)])
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / _WARM_UP_STEPS) * (1 - step / len(order))
    )
    for index in track_progress(order, "Training the readout"):
        image, target = images[index], targets[index]
        features = torch.tensor(image.features, device=device).float()
        is_kept = torch.from_numpy(rng.random((MEMBER_COUNT, FEATURE_COUNT)) >= _DROPOUT_RATE)
        gains = is_kept.to(device).repeat_interleave(CHANNEL_COUNT, dim=0) / (1 - _DROPOUT_RATE)
        size_deg = image.size[0] / image.px_per_degree, image.size[1] / image.px_per_degree
        logits = readout(features, size_deg, gains)
        logits = logits + readout.compute_log_centre_bias(target.shape)
        optimizer.zero_grad()
        (-logits.flatten(1).log_softmax(dim=1) @ target.flatten()).sum().backward()
        optimizer.step()
        schedule.step()
    return readout


def _compute_target(image: TrainingImage) -> np.ndarray:
    """Smooth the fixation counts on the readout's grid, which regularises the likelihood."""
    shape = tuple(CELLS_PER_PATCH * count for count in image.features.shape[:2])
    sigma_px = _TARGET_SIGMA_DEG * image.px_per_degree
    points = np.vstack(image.scanpaths)
    density = estimate_fixation_density(points, image.size, shape, sigma_px)
    return np.where(density > 1e-12, len(points) * density, 0).astype(np.float32)


def _generate_duration_samples(
    images: Sequence[TrainingImage], parameters: NeuralParameters
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the regressors and the log durations of each scanpath's complete fixations."""
    for image in images:
        if image.durations_ms is None:
            continue
        observer = image.create_observer(parameters)
        for scanpath, durations_ms in zip(image.scanpaths, image.durations_ms, strict=True):
            is_valid = durations_ms > 0
            is_valid[-1] = False  # the end of the trial truncates the last fixation
            log_durations = np.log(durations_ms[is_valid].clip(*_DURATION_LIMITS_MS))
            yield observer.compute_duration_terms(scanpath)[is_valid], log_durations


def _fit_durations(images: Sequence[TrainingImage], parameters: NeuralParameters) -> np.ndarray:
    """Fit a ridge regression of the log duration, with an unpenalised intercept."""
    term_count = len(terms.DURATION_TERMS)
    gram, moments = np.zeros((term_count, term_count)), np.zeros(term_count)
    for regressors, log_durations in _generate_duration_samples(images, parameters):
        gram += regressors.T @ regressors
        moments += regressors.T @ log_durations
    if not gram.any():
        return load_shipped_parameters().durations
    penalties = np.r_[0, np.full(term_count - 1, _DURATION_PENALTY)]
    return np.linalg.solve(gram + np.diag(penalties), moments).astype(np.float32)
