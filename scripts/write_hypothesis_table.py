"""Tabulate the exponents and the held-out information of local BRISQUE."""

from pathlib import Path
from typing import Any

from stereogaze.study.fixation.hypothesis_records import HypothesisResult
from stereogaze.study.fixation.hypothesis_tables import create_hypothesis_table
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake):
    table_stem = Path(snakemake.output.table[0]).with_suffix("")
    create_hypothesis_table(HypothesisResult.read(snakemake.input[0])).write(table_stem)
