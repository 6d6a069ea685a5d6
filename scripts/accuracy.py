"""Measure one matcher's bad pixels on Middlebury scenes."""

from typing import Any

from stereogaze.study.discomfort.matching import measure_accuracy
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    measure_accuracy(**arguments).write(snakemake.output[0])
