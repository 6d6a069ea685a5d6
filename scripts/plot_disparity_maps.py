"""Draw the rule's outputs among Figures 1 to 4."""

from typing import Any

from stereogaze.study.discomfort.map_figures import plot_disparity_maps
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    plot_disparity_maps(snakemake.input.maps, snakemake.output, **arguments)
