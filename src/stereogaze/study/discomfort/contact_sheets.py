"""The job that draws the contact sheet of one batch."""

from collections.abc import Iterable, Sequence

from stereogaze.core.progress import track_progress
from stereogaze.datasets.pairs import Batch
from stereogaze.io.arrays import read_records
from stereogaze.io.images import write_png
from stereogaze.plotting.contact_sheet import SheetEntry, draw_contact_sheet
from stereogaze.study.discomfort.cached_views import load_cached_left_view
from stereogaze.study.discomfort.display_names import format_matcher_name
from stereogaze.study.discomfort.stored_maps import restore_map_record


def write_contact_sheet(
    map_paths: Iterable[Sequence[str]],
    output_path: str,
    *,
    batch: Batch,
    matchers: Sequence[str],
    note: str,
) -> None:
    """Write the sheet as a PNG file. `map_paths` has the files of each of `matchers`."""
    pairs = track_progress(batch.pairs, "Contact sheet")
    readers = [read_records(*paths) for paths in map_paths]
    entries = (
        SheetEntry(
            pair.id,
            load_cached_left_view(pair, batch),
            [restore_map_record(record, pair, batch)["disparity"] for record in records],
        )
        for pair, *records in zip(pairs, *readers, strict=True)
    )
    headings = list(map(format_matcher_name, matchers))
    write_png(output_path, draw_contact_sheet(entries, len(batch.pairs), headings, note))
