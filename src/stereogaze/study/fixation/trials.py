"""The recorded eye movements, with their images assigned to cross-validation folds."""

from stereogaze.datasets.eye_tracking.reader import read_recordings
from stereogaze.stats.splits import assign_folds
from stereogaze.study.fixation.parameters import FixationTable
from stereogaze.study.fixation.records import TrialSet


def read_trials(*, table: FixationTable, fold_count: int, seed: int) -> TrialSet:
    """Read the fixation file, and assign each of its images to one of `fold_count` folds."""
    recordings = read_recordings(table.path, table.image_directory, table.options)
    names, durations = list(recordings.paths), recordings.durations_ms
    return TrialSet(
        image_names=names,
        sizes=[recordings.sizes[name] for name in names],
        scanpaths=list(recordings.paths.values()),
        durations_ms=[durations[name] for name in names] if durations else None,
        observers=[recordings.observers[name] for name in names],
        has_order=recordings.has_order,
        folds=assign_folds(len(names), fold_count, seed).tolist(),
        dropped_counts={
            "outside their image": recordings.outside_count,
            "without a position": recordings.missing_count,
            "starting fixations": recordings.starting_count,
        },
    )
