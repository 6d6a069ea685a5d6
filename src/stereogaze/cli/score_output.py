"""The text, CSV and JSON output of `stereogaze score`."""

import json
import logging
from dataclasses import dataclass, field, fields

from stereogaze.comfort.formatting import format_defect, format_report, format_summary
from stereogaze.comfort.score_report import ScoreReport
from stereogaze.comfort.video.formatting import format_video_report
from stereogaze.comfort.video.report import VideoReport
from stereogaze.io.csv_output import format_csv_rows

_CSV_COLUMNS = {column.name for column in fields(ScoreReport)}  # a video has the same columns
_logger = logging.getLogger(__name__)


@dataclass
class ReportPrinter:
    """Prints text and CSV as each report arrives, and JSON and the summary at the end."""

    output_format: str  # "text", "csv" or "json"
    is_batch: bool
    reports: list[ScoreReport] = field(default_factory=list)
    rejected_names: list[str] = field(default_factory=list)

    def add_report(self, report: ScoreReport) -> None:
        """Record `report`, and print it unless the format is JSON."""
        self.reports.append(report)
        if self.output_format == "text":
            text = (
                format_video_report(report)
                if isinstance(report, VideoReport)
                else format_report(report)
            )
            print(text, end="\n\n" if self.is_batch else "\n", flush=True)
        elif self.output_format == "csv":
            record = report.to_record() | {"defects": "; ".join(map(format_defect, report.defects))}
            record = {name: record[name] for name in record if name in _CSV_COLUMNS}
            header = [record.keys()] if len(self.reports) == 1 else []
            text = format_csv_rows([*header, record.values()])
            print(text.encode(errors="backslashreplace").decode(), end="", flush=True)

    def finish(self, source_count: int) -> None:
        """Print the JSON list, and a batch's summary: to standard error beside CSV or JSON."""
        if self.output_format == "json":
            records = [report.to_record() for report in self.reports]
            print(json.dumps(records, indent=1, allow_nan=False), flush=True)
        if not self.is_batch:
            return
        if len(self.reports) < source_count:
            _logger.warning("scored %d of %d", len(self.reports), source_count)
        summary = format_summary(self.reports, self.rejected_names)
        if self.output_format == "text":
            print(summary, flush=True)
        else:
            _logger.info("%s", summary)
