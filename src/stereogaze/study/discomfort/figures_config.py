"""The section `figures` of the configuration."""

from typing import Annotated

from pydantic import Field

from stereogaze.plotting.page import COLUMN_WIDTH_IN, PAGE_WIDTH_IN
from stereogaze.study.pipeline.config import ConfigSection, Number, Unique

_MIN_FIXATION_WIDTH_IN = 6.0


class FiguresConfig(ConfigSection):
    """The figures."""

    pairs: Annotated[list[str], Unique] = Field(
        default=[],
        max_length=6,
        description="The ids, in quotes, shown in Figures 1 to 4; empty selects four scenes.",
    )
    models: Annotated[list[str], Unique] = Field(
        default=[],
        max_length=12,
        description="The models in Figure 5, as matcher:feature_set; empty selects the first "
        "matcher without and with UM + NSS, the best model and the true disparity.",
        examples=[["dsad:disparity", "sgm:reliable"]],
    )
    width_in: Number = Field(
        default=PAGE_WIDTH_IN,
        ge=3.25,
        le=20,
        description="The width of the figures in inches; a column of IEEEtran is "
        f"{COLUMN_WIDTH_IN}. The fixation study's are at least {_MIN_FIXATION_WIDTH_IN:g} wide.",
    )

    @property
    def fixation_width_in(self) -> float:
        """The width of the fixation study's figures, whose panels do not fit one column."""
        return max(self.width_in, _MIN_FIXATION_WIDTH_IN)
