"""Compute the model-labelled scores of the built-in pairs."""

from typing import Any

from stereogaze.study.discomfort.scores import simulate_scores
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    simulate_scores(**arguments).write(snakemake.output[0])
