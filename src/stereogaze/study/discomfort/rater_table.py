"""The table of the raters: who was dropped, and why."""

from stereogaze.datasets.labels import Labels
from stereogaze.plotting.tables import Column, Table
from stereogaze.study.discomfort.rater_records import RaterSummary


def create_rater_table(summary: RaterSummary, labels: Labels) -> Table:
    """Create a table with a row per rater, those who were dropped first."""
    columns = [
        Column("rater", "Rater"),
        Column("rating_count", "Rated pairs", "d"),
        Column("srocc", "SROCC", ".3f"),
        Column("lcc", "LCC", ".3f"),
        Column("status", "Status"),
        *[Column("reason", "Reason")] * any(rater.reason for rater in summary.raters),
    ]
    rows = [
        {**vars(rater), "status": "dropped" if rater.is_dropped else "retained"}
        for rater in sorted(summary.raters, key=lambda rater: not rater.is_dropped)
    ]
    notes = ["Each rater's correlations with the mean ratings of all raters."]
    if summary.threshold is not None:
        notes.append(f"The threshold for the lower of the two is {summary.threshold:.3f}.")
    note = " ".join([*notes, summary.note, labels.note])
    return Table(f"The raters of {labels.rated}", columns, rows, note, labels.to_columns())
