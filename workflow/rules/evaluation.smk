from stereogaze.study.discomfort.plan import format_model_paths
from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule evaluate:
    """One model over all splits, then trained on all pairs."""
    input:
        features=lambda wildcards: discomfort.list_feature_files(
            wildcards.algorithm, wildcards.feature_set
        ),
        scores=discomfort.paths.scores,
    output:
        discomfort.paths.evaluation,
    log:
        f"{context.logs}/evaluate/{{algorithm}}/{{feature_set}}.log",
    priority: 3
    conda:
        CONDA_ENVIRONMENT
    threads: requests.choose_evaluation_threads(len(discomfort.dataset.pairs))
    resources:
        mem_mb=lambda wildcards, threads: requests.estimate_evaluation_mb(
            len(discomfort.dataset.pairs), threads
        ),
        runtime=lambda wildcards, threads: requests.estimate_evaluation_minutes(
            len(discomfort.dataset.pairs), threads, settings.evaluation.fit_count
        ),
    params:
        **create_params(
            "evaluate",
            **settings.evaluation.model_dump(include={"splits", "seed", "folds", "C", "gamma"}),
        ),
    script:
        "../../scripts/evaluate.py"


rule save_models:
    """Each model, with all that is needed to apply it to a photograph."""
    input:
        evaluations=format_model_paths(discomfort.paths.evaluation, discomfort.saved_models),
        checks=discomfort.check_inputs,
    output:
        format_model_paths(discomfort.paths.model, discomfort.saved_models),
    log:
        f"{context.logs}/save_models.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=300,
        runtime=requests.estimate_minutes(20),
    params:
        **create_params(
            "save_models",
            specifications=list(
                map(discomfort.create_model_specification, discomfort.saved_models)
            ),
        ),
    script:
        "../../scripts/save_models.py"
