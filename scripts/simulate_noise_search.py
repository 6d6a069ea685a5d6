"""Simulate the Bayesian observers on 1/f noise."""

from typing import Any

from stereogaze.study.fixation.examples import simulate_noise_search
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    simulate_noise_search(snakemake.output.example, snakemake.output.statistics, **arguments)
