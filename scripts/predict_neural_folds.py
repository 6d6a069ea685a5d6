"""Predict each image of a data set with the neural observer that was trained without it."""

from typing import Any

from stereogaze.study.fixation.neural_training import predict_held_out
from stereogaze.study.fixation.neural_trials import read_training_trials
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    name = snakemake.wildcards.dataset
    trials = [item for item in read_training_trials(**arguments) if item.dataset.name == name]
    predict_held_out(trials, snakemake.input.features, snakemake.input.folds, snakemake.output[0])
