"""Screen the raters, and compute the mean opinion scores."""

from typing import Any

from stereogaze.study.discomfort.rater_screening import compute_opinion_scores
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    scores, raters = compute_opinion_scores(snakemake.output.table, **arguments)
    scores.write(snakemake.output.scores)
    raters.write(snakemake.output.raters)
