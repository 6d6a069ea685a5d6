"""Render the built-in data set."""

from typing import Any

from stereogaze.study.discomfort.rendering import render_dataset
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    render_dataset(**arguments)
