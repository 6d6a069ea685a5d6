"""Plot Figures 3, 5 and 6 of one image."""

from typing import Any

from stereogaze.study.fixation.example_figures import plot_example_figures
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    plot_example_figures(snakemake.input[0], **dict(snakemake.output.items()), **arguments)
