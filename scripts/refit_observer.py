"""Fit the observer without one fold, or to all images."""

from typing import Any

from stereogaze.study.fixation.refit import refit_observer
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    refit_observer(snakemake.input.trials, snakemake.input.cues, snakemake.output[0], **arguments)
