"""Run the neural observer's backbone on a batch of training images."""

from typing import Any

from stereogaze.study.fixation.neural_features import extract_batch_features
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    extract_batch_features(snakemake.output[0], **arguments)
