"""Compute the fitted observer's cues for a batch of stimuli."""

from typing import Any

from stereogaze.study.fixation.cues import compute_batch_cues
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    compute_batch_cues(snakemake.output[0], **arguments)
