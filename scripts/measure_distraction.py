"""Simulate every observer on a batch of images, at every quality."""

from typing import Any

from stereogaze.study.fixation.distraction import measure_batch
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    measure_batch(snakemake.output[0], **arguments)
