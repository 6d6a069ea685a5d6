"""Score the built-in models and the people on a batch of images."""

from typing import Any

from stereogaze.study.fixation.built_in_models import generate_built_in_models
from stereogaze.study.fixation.human_evaluation import score_models
from stereogaze.study.fixation.records import TrialSet
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    inputs, px_per_degree = snakemake.input, arguments["scoring"].px_per_degree
    trial_set, indices = TrialSet.read(inputs.trials), arguments["trial_indices"]
    models = generate_built_in_models(
        trial_set, indices, inputs.cues, inputs.stimuli, inputs.folds, px_per_degree
    )
    score_models(trial_set, models, *snakemake.output, **arguments, scores_ceiling=True)
