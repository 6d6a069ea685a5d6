"""Compute the features of a batch's true disparity."""

from typing import Any

from stereogaze.study.discomfort.truth_features import extract_truth_features
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    extract_truth_features(**arguments).write(snakemake.output[0])
