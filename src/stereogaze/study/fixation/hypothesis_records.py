"""The result of the test of Tu's hypothesis on people."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from stereogaze.io.atomic import read_json, write_json
from stereogaze.stats.intervals import Interval


@dataclass(frozen=True, kw_only=True)
class CategoryFit:
    """The fit of one response, `paper` or `neural`, to one category of images.

    The lists hold each image's held-out gain in bits per fixation: of the response over the
    centre bias, and of adding local BRISQUE to both.
    """

    category: str
    is_distorted: bool
    response: str
    fixation_count: int
    masked_count: int
    """The number of fixations outside the patches, which are not in `fixation_count`."""
    median_brisque: float
    exponents: dict[str, Interval]
    response_gains: list[float]
    brisque_gains: list[float]


@dataclass(frozen=True)
class HypothesisResult:
    """The fits of all categories, and the settings that their table states."""

    fits: list[CategoryFit]
    fold_count: int
    blur_deg: float

    @classmethod
    def read(cls, path: str | Path) -> Self:
        fields = read_json(path)
        for fit in fields["fits"]:
            fit["exponents"] = {
                name: Interval(mean, math.nan if margin is None else margin)
                for name, (mean, margin) in fit["exponents"].items()
            }
        return cls(**fields | {"fits": [CategoryFit(**fit) for fit in fields["fits"]]})

    def write(self, path: str | Path) -> None:
        fields = asdict(self)
        for fit in fields["fits"]:
            fit["exponents"] = {
                name: (mean, None if math.isnan(margin) else margin)
                for name, (mean, margin) in fit["exponents"].items()
            }
        write_json(path, fields)
