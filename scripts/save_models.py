"""Write the model files."""

from typing import Any

from stereogaze.study.discomfort.model_export import save_models
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    save_models(snakemake.input.evaluations, snakemake.output, **arguments)
