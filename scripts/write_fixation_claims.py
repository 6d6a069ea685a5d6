"""Test each observation of Tu (2021)."""

from pathlib import Path
from typing import Any

from stereogaze.study.fixation.claims import create_fixation_claims
from stereogaze.study.fixation.hypothesis_tables import evaluate_hypothesis_claims
from stereogaze.study.fixation.records import (
    HumanScores,
    ScanpathStatistics,
    read_json_records,
    read_measurements,
)
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake):
    table_stem = Path(snakemake.output.table[0]).with_suffix("")
    create_fixation_claims(
        read_json_records(ScanpathStatistics, snakemake.input.noise),
        read_measurements(snakemake.input.images),
        HumanScores.read(snakemake.input.scores) if snakemake.input.scores else None,
        list(evaluate_hypothesis_claims(list(snakemake.input.hypothesis))),
    ).write(table_stem)
