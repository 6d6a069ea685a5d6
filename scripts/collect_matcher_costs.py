"""Collect one matcher's times and accuracy."""

from typing import Any

from stereogaze.study.discomfort.timings import collect_matcher_costs
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake):
    inputs = snakemake.input
    costs = collect_matcher_costs(inputs.matching, inputs.features, inputs.accuracy)
    costs.write(snakemake.output[0])
