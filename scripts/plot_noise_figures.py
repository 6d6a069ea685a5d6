"""Plot Figures 2 and 4."""

from typing import Any

from stereogaze.study.fixation.example_figures import plot_noise_figures
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    plot_noise_figures(snakemake.input[0], **dict(snakemake.output.items()), **arguments)
