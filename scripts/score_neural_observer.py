"""Score the neural observer's held-out predictions on a batch of images."""

from typing import Any

from stereogaze.fixation.models.neural.observer import NeuralObserver
from stereogaze.io.arrays import read_record
from stereogaze.study.fixation.human_evaluation import score_models
from stereogaze.study.fixation.records import TrialSet
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    records = (read_record(snakemake.input.predictions, i) for i in arguments["trial_indices"])
    models = ({"neural": NeuralObserver.from_record(record)} for record in records)
    score_models(TrialSet.read(snakemake.input.trials), models, *snakemake.output, **arguments)
