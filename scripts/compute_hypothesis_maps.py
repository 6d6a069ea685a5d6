"""Compute contrast, luminance, entropy and local BRISQUE for a batch of unpadded stimuli."""

from typing import Any

from stereogaze.study.fixation.hypothesis_maps import compute_batch_maps
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    compute_batch_maps(snakemake.output[0], **arguments)
