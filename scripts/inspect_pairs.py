"""Measure each pair of a batch."""

from typing import Any

from stereogaze.study.discomfort.inspection import inspect_pairs
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    inspect_pairs(snakemake.output.signatures, **arguments).write(snakemake.output.inspection)
