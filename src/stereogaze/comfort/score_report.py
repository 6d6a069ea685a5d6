"""The report of one photograph. Field names and order are those of `score --json`."""

from dataclasses import asdict, dataclass
from typing import Any

from stereogaze.comfort.report import ComfortAssessment


@dataclass(frozen=True, kw_only=True)
class _SourceFields:
    file: str
    right_file: str | None
    layout: str


# A dataclass collects the fields of its last base first, so the source precedes the assessment.
@dataclass(frozen=True, kw_only=True)
class ScoreReport(ComfortAssessment, _SourceFields):
    """An assessment with its input files and the results of `--model`, `--plot` and `--fix`."""

    bit_depth: int = 8
    stored_shift_px: int | None = None
    verdict_at_stored_shift: str | None = None
    model: str | None = None
    model_labels: str | None = None
    model_score: float | None = None
    model_note: str | None = None
    model_rated: str | None = None
    model_higher_is_better: bool | None = None
    plot: str | None = None
    fixed: str | None = None
    fixed_shift_px: int | None = None
    fixed_right_file: str | None = None
    fixed_grade: str | None = None
    fixed_outside_percent: float | None = None
    fixed_note: str | None = None

    def to_record(self) -> dict[str, Any]:
        """Convert to a JSON object or CSV row, without the fields of options that were not set."""
        omitted_prefixes = tuple(
            prefix for prefix, name in _OPTION_FIELDS.items() if getattr(self, name) is None
        )
        fields = asdict(self)
        return {name: fields[name] for name in fields if not name.startswith(omitted_prefixes)}


# The prefix of each option's fields, and the field that is None exactly when it was not set.
_OPTION_FIELDS = {"model": "model", "plot": "plot", "fixed": "fixed_note"}
