"""Cross-validate one model, and train it on all pairs."""

from typing import Any

from stereogaze.study.discomfort.evaluation import evaluate_model
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    inputs, feature_set = snakemake.input, snakemake.wildcards.feature_set
    evaluation = evaluate_model(inputs.features, inputs.scores, feature_set, **arguments)
    evaluation.write(snakemake.output[0])
