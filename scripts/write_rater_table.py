"""Write the table of the raters."""

from pathlib import Path
from typing import Any

from stereogaze.study.discomfort.rater_records import RaterSummary
from stereogaze.study.discomfort.rater_table import create_rater_table
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    table = create_rater_table(RaterSummary.read(snakemake.input[0]), **arguments)
    table.write(Path(snakemake.output[0]).with_suffix(""))
