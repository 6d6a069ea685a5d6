"""The columns, rows and notes that the tables of the discomfort study share."""

from collections.abc import Sequence

from stereogaze.plotting.tables import IS_REFERENCE, Column, Row, Table
from stereogaze.study.discomfort.display_names import (
    format_feature_set_name,
    format_matcher_name,
    format_target_name,
)
from stereogaze.study.discomfort.results import StudyResults

MATCHER_COLUMN = Column("algorithm", "Matcher", get_display_name=format_matcher_name)
FEATURES_COLUMN = Column("features", "Features", get_display_name=format_feature_set_name)
BOLD_NOTE = "The best value of a column is bold."
CEILING_ROW = {"algorithm": "raters", "features": "ceiling", IS_REFERENCE: True}
"""The leading cells of the row that holds the raters' agreement."""


def create_labelled_table(
    results: StudyResults, title: str, columns: Sequence[Column], rows: Sequence[Row], *notes: str
) -> Table:
    """Create a table that describes the scores in every format, and at `{target}` in `title`."""
    title = title.replace("{target}", format_target_name(results.summary.labels))
    note = " ".join([*notes, results.table_note])
    return Table(title, columns, rows, note, results.label_columns)
