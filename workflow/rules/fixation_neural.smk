from stereogaze.study.pipeline.parameters import create_params


rule extract_neural_features:
    """Run the neural observer's backbone on a batch of training images."""
    output:
        fixation.neural.features,
    log:
        f"{context.logs}/extract_neural_features/{{batch}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.neural.estimate_mb(),
        runtime=lambda wildcards: fixation.neural.estimate_minutes(wildcards.batch),
    params:
        **create_params(
            "extract_neural_features",
            lambda wildcards: {"images": fixation.neural.track_batch(wildcards.batch)},
            backbone_directory=fixation.neural.backbone,
        ),
    script:
        "../../scripts/extract_neural_features.py"


rule train_neural_observer:
    """Train the readout, the saccade priors and the durations on all images."""
    input:
        fixation.neural.feature_files,
    output:
        fixation.neural.observer,
    log:
        f"{context.logs}/train_neural_observer.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.neural.estimate_mb(holds_features=True),
        runtime=fixation.neural.estimate_minutes(),
    params:
        **create_params("train_neural_observer", test_fold=None, **fixation.neural.track_datasets()),
    script:
        "../../scripts/train_neural_observer.py"


use rule train_neural_observer as train_neural_fold with:
    output:
        fixation.neural.fold_observer,
    log:
        f"{context.logs}/train_neural_fold/{{fold}}.log",
    params:
        **create_params(
            "train_neural_observer",
            lambda wildcards: {"test_fold": int(wildcards.fold)},
            **fixation.neural.track_datasets(),
        ),


rule predict_neural_folds:
    """Predict each image of a data set with the observer that was trained without its fold."""
    input:
        features=fixation.neural.feature_files,
        folds=fixation.neural.fold_files,
    output:
        fixation.neural.predictions,
    log:
        f"{context.logs}/predict_neural_folds/{{dataset}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.neural.estimate_mb(holds_features=True),
        runtime=fixation.neural.estimate_minutes(),
    params:
        **create_params("predict_neural_folds", **fixation.neural.track_datasets()),
    script:
        "../../scripts/predict_neural_folds.py"


rule score_neural_folds:
    """Score the held-out predictions on a batch of one data set."""
    input:
        fixation.neural.predictions,
    output:
        fixation.neural.measurements,
        fixation.neural.correlations,
    log:
        f"{context.logs}/score_neural_folds/{{dataset}}/{{batch}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.neural.estimate_mb(),
        runtime=fixation.neural.estimate_minutes(),
    params:
        **create_params(
            "score_neural_folds",
            lambda wildcards: {
                "trial_indices": fixation.neural.scoring_batches[wildcards.dataset][
                    wildcards.batch
                ]
            },
            **fixation.neural.track_datasets(),
        ),
    script:
        "../../scripts/score_neural_folds.py"


rule write_neural_table:
    """Tabulate the held-out scores on each data set."""
    input:
        **fixation.neural.list_score_files(),
    output:
        report_table(fixation.neural.table, "fixation_neural", "Fixations"),
    log:
        f"{context.logs}/write_neural_table.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.neural.estimate_mb(),
        runtime=fixation.neural.estimate_minutes(),
    params:
        **create_params("write_neural_table", **fixation.neural.track_datasets()),
    script:
        "../../scripts/write_neural_table.py"
