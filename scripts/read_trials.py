"""Read the recorded scanpaths, and assign their images to folds."""

from typing import Any

from stereogaze.study.fixation.trials import read_trials
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    read_trials(**arguments).write(snakemake.output[0])
