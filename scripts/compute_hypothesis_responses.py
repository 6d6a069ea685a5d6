"""Compute the shipped neural observer's response for a batch of unpadded stimuli."""

from typing import Any

from stereogaze.study.fixation.hypothesis_neural import compute_batch_responses
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    compute_batch_responses(snakemake.output[0], **arguments)
