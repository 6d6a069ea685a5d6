"""Write the tables of the discomfort study."""

from pathlib import Path
from typing import Any

from stereogaze.study.discomfort.tables import write_discomfort_tables
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    inputs, output_directory = snakemake.input, Path(snakemake.output[0]).parent
    write_discomfort_tables(inputs.summary, inputs.costs, output_directory, **arguments)
