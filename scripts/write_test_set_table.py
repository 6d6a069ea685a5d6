"""Write Table 10 for one test set."""

from pathlib import Path
from typing import Any

from stereogaze.study.discomfort.cross_dataset_records import CrossDatasetSummary
from stereogaze.study.discomfort.cross_dataset_table import create_cross_dataset_table
from stereogaze.study.discomfort.rater_records import RaterSummary
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    inputs = snakemake.input
    raters = RaterSummary.read(inputs.raters[0]) if inputs.raters else None
    table = create_cross_dataset_table(
        CrossDatasetSummary.read(inputs.summary), raters, **arguments
    )
    table.write(Path(snakemake.output[0]).with_suffix(""))
