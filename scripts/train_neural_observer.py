"""Train the neural observer without one fold, or on all images."""

from typing import Any

from stereogaze.study.fixation.neural_training import train_fold
from stereogaze.study.fixation.neural_trials import read_training_trials
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    test_fold, seed = arguments["test_fold"], arguments["seed"]
    trials = read_training_trials(arguments["datasets"], arguments["fold_count"], seed)
    train_fold(trials, snakemake.input, snakemake.output[0], test_fold=test_fold, seed=seed)
