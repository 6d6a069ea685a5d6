"""Run one feature extractor on the unaligned views of a batch."""

from typing import Any

from stereogaze.study.discomfort.feature_extraction import extract_batch_features
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    extract_batch_features(**arguments).write(snakemake.output[0])
