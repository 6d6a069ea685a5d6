"""Score a user's model on a batch of images."""

from typing import Any

from stereogaze.study.fixation.custom_models import generate_custom_models
from stereogaze.study.fixation.human_evaluation import score_models
from stereogaze.study.fixation.records import TrialSet
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    name, trial_set = snakemake.wildcards.gaze_model, TrialSet.read(snakemake.input[0])
    source, images = arguments.pop("source"), arguments.pop("images")
    models = generate_custom_models(source, images, arguments["scoring"].seed)
    score_models(trial_set, ({name: model} for model in models), *snakemake.output, **arguments)
