"""Simulate gaze on each left view of a batch."""

from typing import Any

from stereogaze.io.arrays import write_records
from stereogaze.study.discomfort.gaze import simulate_batch_gaze
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    write_records(snakemake.output[0], simulate_batch_gaze(**arguments))
