"""Plot people's fixations beside each model's density."""

from typing import Any

from stereogaze.study.fixation.density_figures import plot_density_figure
from stereogaze.study.fixation.records import HumanScores, TrialSet
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    inputs = snakemake.input
    trial_set, scores = TrialSet.read(inputs.trials), HumanScores.read(*inputs.scores)
    plot_density_figure(trial_set, scores, inputs.densities, snakemake.output, **arguments)
