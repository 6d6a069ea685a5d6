"""Fit the response's exponents to each category, with cross-validation by image."""

from typing import Any

from stereogaze.study.fixation.hypothesis_fit import fit_hypothesis
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    fit_hypothesis(
        trials_path=snakemake.input.trials,
        patch_map_paths=snakemake.input.patch_maps,
        neural_map_paths=snakemake.input.neural_maps,
        **arguments,
    ).write(snakemake.output[0])
