"""Run the Bayesian observers and the spectral residual on a batch of stimuli."""

from typing import Any

from stereogaze.study.fixation.stimuli import analyse_stimuli
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    analyse_stimuli(snakemake.output[0], **arguments)
