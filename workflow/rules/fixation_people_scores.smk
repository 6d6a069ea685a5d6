from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule score_fixation_models:
    """Score the built-in models and the people on a batch of images."""
    input:
        trials=fixation.paths.trials,
        cues=fixation.paths.cues,
        stimuli=fixation.paths.stimuli,
        folds=fixation.fold_files,
    output:
        fixation.paths.batch_measurements,
        fixation.paths.batch_densities,
    log:
        f"{context.logs}/score_fixation_models/{{batch}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_recordings_mb(),
        runtime=lambda wildcards: fixation.estimate_scoring_minutes(wildcards.batch),
    params:
        **create_params(
            "score_fixation_models",
            lambda wildcards: fixation.get_scoring_arguments(wildcards.batch),
            scoring=fixation.scoring.parameters,
        ),
    script:
        "../../scripts/score_fixation_models.py"


rule score_custom_model:
    """Score one model of fixation.custom on a batch of images."""
    input:
        fixation.paths.trials,
    output:
        fixation.paths.model_batch_measurements,
        fixation.paths.model_batch_densities,
    log:
        f"{context.logs}/score_custom_model/{{gaze_model}}/{{batch}}.log",
    wildcard_constraints:
        gaze_model=r"(?!neural/)[\w-]+",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards: fixation.estimate_custom_mb(wildcards.gaze_model),
        runtime=lambda wildcards: fixation.estimate_scoring_minutes(
            wildcards.batch, wildcards.gaze_model
        ),
    params:
        **create_params(
            "score_custom_model",
            lambda wildcards: fixation.track_custom_batch(wildcards.gaze_model, wildcards.batch),
            scoring=fixation.scoring.parameters,
        ),
    script:
        "../../scripts/score_custom_model.py"


rule score_neural_observer:
    """Score the neural observer's held-out predictions on a batch of images."""
    input:
        trials=fixation.paths.trials,
        predictions=fixation.neural.people_predictions,
    output:
        fixation.paths.model_batch_measurements.replace("{gaze_model}", "neural"),
        fixation.paths.model_batch_densities.replace("{gaze_model}", "neural"),
    log:
        f"{context.logs}/score_neural_observer/{{batch}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_recordings_mb(),
        runtime=lambda wildcards: fixation.estimate_scoring_minutes(wildcards.batch),
    params:
        **create_params(
            "score_neural_observer",
            lambda wildcards: fixation.get_scoring_arguments(wildcards.batch),
            scoring=fixation.scoring.parameters,
        ),
    script:
        "../../scripts/score_neural_observer.py"


rule summarize_fixation_scores:
    """Combine the built-in models' batches, and cross-validate the information gain."""
    input:
        trials=fixation.paths.trials,
        measurements=expand(fixation.paths.batch_measurements, batch=fixation.stimulus_batches),
        densities=expand(fixation.paths.batch_densities, batch=fixation.stimulus_batches),
    output:
        scores=fixation.paths.scores,
        densities=fixation.paths.densities,
    log:
        f"{context.logs}/summarize_fixation_scores.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_recordings_mb(),
        runtime=fixation.estimate_refit_minutes(),
    params:
        **create_params(
            "summarize_fixation_scores", px_per_degree=fixation.config.people.px_per_degree
        ),
    script:
        "../../scripts/summarize_fixation_scores.py"


use rule summarize_fixation_scores as summarize_model_scores with:
    input:
        trials=fixation.paths.trials,
        measurements=lambda wildcards: fixation.scoring.list_batch_files(
            fixation.paths.model_batch_measurements, wildcards.gaze_model
        ),
        densities=lambda wildcards: fixation.scoring.list_batch_files(
            fixation.paths.model_batch_densities, wildcards.gaze_model
        ),
    output:
        scores=fixation.paths.model_scores,
        densities=fixation.paths.model_densities,
    log:
        f"{context.logs}/summarize_model_scores/{{gaze_model}}.log",
    wildcard_constraints:
        gaze_model=r"[\w-]+",


rule write_score_tables:
    """Write the mean scores against people, the paired tests, and the scores of each image."""
    input:
        fixation.scoring.score_files,
    output:
        people=report_table(fixation.paths.people_table, "fixation_people", "Fixations"),
        scanpaths=(
            report_table(fixation.paths.scanpaths_table, "fixation_scanpaths", "Fixations")
            if fixation.scoring.has_order
            else []
        ),
        comparisons=report_table(
            fixation.paths.comparisons_table, "fixation_comparisons", "Fixations"
        ),
        paired_tests=fixation.paths.paired_tests,
        by_image=fixation.paths.scores_by_image,
    log:
        f"{context.logs}/write_score_tables.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params("write_score_tables", descriptions=fixation.scoring.descriptions),
    script:
        "../../scripts/write_score_tables.py"


rule plot_saccade_lengths:
    """Plot the distributions of saccade length."""
    input:
        fixation.scoring.score_files,
    output:
        report_figure(fixation.paths.saccade_figure, "fixation_saccades", "Fixations"),
    log:
        f"{context.logs}/plot_saccade_lengths.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=requests.estimate_minutes(3),
    params:
        **create_params("plot_saccade_lengths", width_in=settings.figures.fixation_width_in),
    script:
        "../../scripts/plot_saccade_lengths.py"


rule plot_densities:
    """Plot people's fixations on one image beside each model's density."""
    input:
        trials=fixation.paths.trials,
        scores=fixation.scoring.score_files,
        densities=fixation.scoring.density_files,
    output:
        report_figure(fixation.paths.density_figure, "fixation_densities", "Fixations"),
    log:
        f"{context.logs}/plot_densities/{{image}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_recordings_mb() + fixation.estimate_image_mb(),
        runtime=requests.estimate_minutes(5),
    params:
        **create_params(
            "plot_densities",
            lambda wildcards: {"image": fixation.track_stimulus(wildcards.image)},
            scoring=fixation.scoring.parameters,
            width_in=settings.figures.fixation_width_in,
        ),
    script:
        "../../scripts/plot_densities.py"
