"""Score the neural observer's held-out predictions on a batch of one data set."""

from typing import Any

from stereogaze.study.fixation.neural_table import score_batch
from stereogaze.study.fixation.neural_trials import read_training_trials
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    name, indices = snakemake.wildcards.dataset, arguments.pop("trial_indices")
    trials = [item for item in read_training_trials(**arguments) if item.dataset.name == name]
    score_batch(
        trials, snakemake.input[0], *snakemake.output, trial_indices=indices, seed=arguments["seed"]
    )
