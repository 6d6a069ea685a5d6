"""Plot the distributions of saccade length."""

from typing import Any

from stereogaze.study.fixation.records import HumanScores
from stereogaze.study.fixation.result_figures import plot_saccade_lengths
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    plot_saccade_lengths(HumanScores.read(*snakemake.input), snakemake.output, **arguments)
