"""Plot the distraction table."""

from typing import Any

from stereogaze.study.fixation.records import DistractionSummary, read_json_records
from stereogaze.study.fixation.result_figures import plot_distraction
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    plot_distraction(
        read_json_records(DistractionSummary, snakemake.input[0]), snakemake.output, **arguments
    )
