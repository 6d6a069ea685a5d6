"""The built-in matchers by name, and the specification of a configured matcher.

Nothing here imports a matcher, so that planning stays fast.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

type AlignmentMode = Literal["auto", "none"]
"""Whether a pair with a vertical offset is aligned before it is matched."""

MAX_VERTICAL_OFFSET_PX = 0.5
"""The largest median vertical offset of a pair that `auto` does not align."""


class BuiltinMatcher(NamedTuple):
    """A matcher's `module:function`, and whether the search range changes its result."""

    function: str
    uses_range: bool = True


_PACKAGE = "stereogaze.disparity.matchers"
MATCHERS = {
    "dsad": BuiltinMatcher(f"{_PACKAGE}.dsad:match_dsad"),
    "dssim": BuiltinMatcher(f"{_PACKAGE}.dssim:match_dssim"),
    "dflow": BuiltinMatcher(f"{_PACKAGE}.dflow.matcher:match_dflow", uses_range=False),
    "sgbm": BuiltinMatcher(f"{_PACKAGE}.sgbm:match_sgbm"),
    "sgm": BuiltinMatcher(f"{_PACKAGE}.sgm.matcher:match_sgm"),
}

SGM_VERSION_1 = f"{_PACKAGE}.sgm_v1.matcher:match_sgm"
"""What `sgm` means in a model file of version 1."""


@dataclass(frozen=True)
class MatcherFunction:
    """A key of `MATCHERS` or a user's `module:function`, with its keyword arguments."""

    function: str
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def is_builtin(self) -> bool:
        return self.function in MATCHERS

    @property
    def import_name(self) -> str:
        return MATCHERS[self.function].function if self.is_builtin else self.function

    @property
    def uses_range(self) -> bool:
        return not self.is_builtin or MATCHERS[self.function].uses_range


@dataclass(frozen=True)
class SuppliedMaps:
    """Maps that another program computed; disparity is `sign * (stored * scale + offset)`.

    A stored `missing_value` marks an unknown disparity.
    """

    maps: str
    sign: int
    scale: float
    offset: float = 0.0
    missing_value: float | None = None

    uses_range = False

    def get_path(self, pair_id: str) -> str:
        return self.maps.replace("{id}", pair_id)


type Matcher = MatcherFunction | SuppliedMaps
