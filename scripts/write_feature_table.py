"""Join one matcher's features into a Parquet file."""

from typing import Any

from stereogaze.study.discomfort.feature_table import read_feature_table
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake):
    read_feature_table(snakemake.input.features).write_parquet(snakemake.output[0])
