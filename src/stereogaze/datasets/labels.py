"""The meaning of a data set's scores, which every table and model states."""

from dataclasses import dataclass
from typing import Literal

type LabelOrigin = Literal["human", "model"]
type RatedAttribute = Literal["comfort", "quality"]

_ORIGIN_NOTES = {
    "human": "The scores are ratings by people, as the configuration declares.",
    "model": "The scores are model-labelled: a formula gave them, not people.",
}
_ATTRIBUTE_DESCRIPTIONS = {"comfort": "visual comfort", "quality": "image quality, not comfort"}


@dataclass(frozen=True)
class Labels:
    """The origin of the scores, the attribute that they rate, and their direction."""

    origin: LabelOrigin = "human"
    rated: RatedAttribute = "comfort"
    higher_is_better: bool = True

    @property
    def note(self) -> str:
        """The sentences that state all three fields below a table or figure."""
        return (
            f"{_ORIGIN_NOTES[self.origin]} They rate {_ATTRIBUTE_DESCRIPTIONS[self.rated]}; "
            f"{'higher' if self.higher_is_better else 'lower'} is better."
        )

    @property
    def short_note(self) -> str:
        """`note`, without the attribute and direction where both are the default."""
        return _ORIGIN_NOTES[self.origin] if self == Labels(self.origin) else self.note

    def to_columns(self) -> dict[str, str]:
        """Return the constant columns that state all three fields in a CSV file."""
        direction = str(self.higher_is_better).lower()
        return {"labels": self.origin, "rated": self.rated, "higher_is_better": direction}
