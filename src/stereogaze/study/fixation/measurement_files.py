"""The files in which scoring jobs pass their measurements to the jobs that combine them."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from stereogaze.fixation.metrics.records import TrialMeasurement
from stereogaze.io.arrays import ArrayRecord, read_records, write_records


def write_trial_measurements(path: str, measurements: Iterable[TrialMeasurement]) -> None:
    write_records(path, map(_encode_measurement, measurements))


def read_trial_measurements(paths: Iterable[str]) -> list[TrialMeasurement]:
    """Read the measurements of all `paths` in order."""
    return list(map(_decode_measurement, read_records(*paths)))


def _encode_measurement(measurement: TrialMeasurement) -> dict[str, ArrayLike]:
    fields = {key: value for key, value in vars(measurement).items() if value is not None}
    metrics = measurement.metrics
    return fields | {"metric_names": list(metrics), "metrics": list(metrics.values())}


def _decode_measurement(record: ArrayRecord) -> TrialMeasurement:
    return TrialMeasurement(
        model=str(record["model"]),
        trial_index=int(record["trial_index"]),
        metrics=dict(zip(record["metric_names"].tolist(), record["metrics"].tolist(), strict=True)),
        likelihood_ratios=record["likelihood_ratios"],
        is_calibrated=bool(record["is_calibrated"]),
        saccade_lengths=record.get("saccade_lengths"),
    )
