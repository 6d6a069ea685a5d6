"""Write the performance and the predictions of all models."""

from typing import Any

from stereogaze.study.discomfort.rater_records import RaterSummary
from stereogaze.study.discomfort.records import InspectionFindings
from stereogaze.study.discomfort.summary import (
    summarize_models,
    write_performance,
    write_predictions,
)
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    inputs = snakemake.input
    data_note = InspectionFindings.read(inputs.findings).note
    raters = RaterSummary.read(inputs.raters[0]) if inputs.raters else None
    summary = summarize_models(
        inputs.evaluations, inputs.scores, data_note=data_note, raters=raters, **arguments
    )
    summary.write(snakemake.output.summary)
    write_performance(snakemake.output.performance, summary)
    write_predictions(snakemake.output.predictions, summary)
