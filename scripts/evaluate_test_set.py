"""Train every model on the study's data set, and test it on another."""

from typing import Any

from stereogaze.study.discomfort.cross_dataset import MeasuredSet, evaluate_across_datasets
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    training, test = (
        MeasuredSet.read(snakemake.input, role, arguments["feature_sets"])
        for role in ("training", "test")
    )
    result = evaluate_across_datasets(training, test, **arguments)
    result.summary.write(snakemake.output.summary)
    result.write_predictions(snakemake.output.predictions)
    result.write_shared_scenes(snakemake.output.shared_scenes)
