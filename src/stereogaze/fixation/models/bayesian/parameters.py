"""The parameters of the Bayesian observers. Importing them loads no numerical library."""

import math
from dataclasses import dataclass

from stereogaze.core.errors import InputError

STRATEGIES = ("map", "elm", "nelm")


@dataclass(frozen=True, kw_only=True)
class ResponseParameters:
    """The response is `C^beta L^gamma H^eta`, optionally equalised, times `max(B, floor)^tau`.

    C, L, H and B are a patch's contrast, luminance, entropy and BRISQUE score. The defaults are
    the paper's for a pristine image; for a JPEG it sets `equalise` and `tau=1`.
    """

    beta: float = 1.0
    gamma: float = 1.0
    eta: float = 1.0
    tau: float = 0.0
    equalise: bool = False
    brisque_floor: float = 1.0
    brisque_window_px: int = 64

    def __post_init__(self) -> None:
        for name in ("beta", "gamma", "eta", "tau", "brisque_floor"):
            if not 0 <= (value := getattr(self, name)) <= 20:
                raise InputError(f"{name} must be between 0 and 20; got {value}")


@dataclass(frozen=True, kw_only=True)
class VisibilityParameters:
    """The visibility function and the inhibition of return. The defaults are the paper's."""

    patch_px: int = 16
    peak: float = 5.0
    """The visibility d' at the point of gaze."""
    sigma_px: float = 50.0
    """The standard deviation of the Gaussian visibility and inhibition."""
    floor: float = 0.01
    """The minimum visibility."""
    memory: int = 8
    """The number of past fixations that inhibit a return."""
    contrast_floor: float = 0.01
    """The minimum contrast by which nELM divides."""

    def __post_init__(self) -> None:
        for name in ("patch_px", "peak", "sigma_px", "floor", "contrast_floor"):
            if not 0 < (value := getattr(self, name)) < math.inf:
                raise InputError(f"{name} must be positive and finite; got {value}")
        if self.floor >= self.peak:
            raise InputError(f"floor must be below peak ({self.peak}); got {self.floor}")
        if self.memory < 0:
            raise InputError(f"memory must not be negative; got {self.memory}")
