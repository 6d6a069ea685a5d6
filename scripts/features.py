"""Run one feature extractor on one matcher's maps of a batch."""

from typing import Any

from stereogaze.study.discomfort.feature_extraction import extract_batch_features
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    features = extract_batch_features(snakemake.input.maps, snakemake.input.gaze, **arguments)
    features.write(snakemake.output[0])
