"""Write the manifest's ids, scenes and scores."""

from typing import Any

from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    arguments["scores"].write(snakemake.output[0])
