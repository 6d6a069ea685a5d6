"""Summarise distraction over all images, with its controls."""

from pathlib import Path
from typing import Any

from stereogaze.study.fixation.records import read_measurements
from stereogaze.study.fixation.tables import write_distraction_table
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    table_stem = Path(snakemake.output.table[0]).with_suffix("")
    images = read_measurements(snakemake.input)
    write_distraction_table(images, table_stem, snakemake.output.summary, **arguments)
