from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule read_trials:
    """Read the recorded scanpaths, and assign their images to folds."""
    output:
        fixation.paths.trials,
    log:
        f"{context.logs}/read_trials.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_recordings_mb(),
        runtime=requests.estimate_minutes(fixation.recorded_fixation_count / 50000),
    params:
        **create_params(
            "read_trials",
            fold_count=fixation.config.people.folds,
            seed=fixation.config.seed,
            **fixation.track_recordings(),
        ),
    script:
        "../../scripts/read_trials.py"


rule compute_cues:
    """Compute the fitted observer's cues for a batch of stimuli."""
    output:
        fixation.paths.cues,
    log:
        f"{context.logs}/compute_cues/{{batch}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_image_mb(),
        runtime=lambda wildcards: fixation.estimate_image_minutes(
            len(fixation.stimulus_batches[wildcards.batch])
        ),
    params:
        **create_params(
            "compute_cues",
            lambda wildcards: {
                "images": fixation.track_images(fixation.stimulus_batches[wildcards.batch])
            },
        ),
    script:
        "../../scripts/compute_cues.py"


rule analyse_stimuli:
    """Run the Bayesian observers and the spectral residual on a batch of stimuli."""
    output:
        fixation.paths.stimuli,
    log:
        f"{context.logs}/analyse_stimuli/{{batch}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_image_mb(),
        runtime=lambda wildcards: fixation.estimate_image_minutes(
            len(fixation.stimulus_batches[wildcards.batch]), fixation.config.people.paths
        ),
    params:
        **create_params(
            "analyse_stimuli",
            lambda wildcards: {
                "images": fixation.track_images(fixation.stimulus_batches[wildcards.batch])
            },
            simulation=fixation.create_stimulus_simulation(),
            scanpath_count=fixation.config.people.paths,
        ),
    script:
        "../../scripts/analyse_stimuli.py"


rule refit_observer:
    """Fit the observer to all images."""
    input:
        trials=fixation.paths.trials,
        cues=fixation.cue_files,
    output:
        fixation.paths.fitted_observer,
    log:
        f"{context.logs}/refit_observer.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_recordings_mb(),
        runtime=fixation.estimate_refit_minutes(),
    params:
        **create_params("refit_observer", test_fold=None, seed=fixation.config.seed),
    script:
        "../../scripts/refit_observer.py"


use rule refit_observer as refit_fold with:
    output:
        fixation.paths.fold_observer,
    log:
        f"{context.logs}/refit_fold/{{fold}}.log",
    params:
        **create_params(
            "refit_observer",
            lambda wildcards: {"test_fold": int(wildcards.fold)},
            seed=fixation.config.seed,
        ),
