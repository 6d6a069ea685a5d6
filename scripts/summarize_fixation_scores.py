"""Combine the scores against people, and the example densities, of all batches."""

from typing import Any

from stereogaze.io.arrays import read_records, write_records
from stereogaze.study.fixation.human_evaluation import summarize_scores
from stereogaze.study.fixation.records import TrialSet
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    inputs, outputs = snakemake.input, snakemake.output
    scores = summarize_scores(TrialSet.read(inputs.trials), inputs.measurements, **arguments)
    scores.write(outputs.scores)
    write_records(outputs.densities, read_records(*inputs.densities))
