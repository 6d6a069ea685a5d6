"""Tabulate the neural observer's held-out scores on each data set."""

from pathlib import Path
from typing import Any

from stereogaze.study.fixation.neural_table import create_neural_table
from stereogaze.study.fixation.neural_trials import read_training_trials
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    trials, batch_paths = read_training_trials(**arguments), dict(snakemake.input.items())
    table = create_neural_table(trials, batch_paths, fold_count=arguments["fold_count"])
    table.write(Path(snakemake.output[0]).with_suffix(""))
