"""Simulate the Bayesian observers on one image and on its compressed copy."""

from typing import Any

from stereogaze.study.fixation.examples import simulate_example
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    simulate_example(snakemake.output[0], **arguments)
