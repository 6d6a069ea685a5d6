"""Draw Figure 5 or 6."""

from typing import Any

from stereogaze.study.discomfort.result_figures import plot_predictions
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    plot_predictions(snakemake.input.summary, snakemake.input.costs, snakemake.output, **arguments)
