"""Stop unless every pair passed its inspection."""

from typing import Any

from stereogaze.io.atomic import write_json
from stereogaze.study.discomfort.validation import validate_pairs
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    fractions = validate_pairs(snakemake.input.findings, snakemake.input.table, **arguments)
    write_json(snakemake.output[0], fractions)
