from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule compute_hypothesis_maps:
    """Compute contrast, luminance, entropy and local BRISQUE for a batch of unpadded stimuli."""
    output:
        fixation.hypothesis.patch_maps,
    log:
        f"{context.logs}/compute_hypothesis_maps/{{batch}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_image_mb(),
        runtime=fixation.estimate_image_minutes(context.batch_size),
    params:
        **create_params(
            "compute_hypothesis_maps",
            lambda wildcards: {
                "images": fixation.track_images(fixation.hypothesis.batches[wildcards.batch])
            },
            padding_grey=fixation.config.hypothesis.padding_grey,
            patch_px=fixation.config.vision.patch_px,
            brisque_window_px=fixation.config.response.brisque_window_px,
        ),
    script:
        "../../scripts/compute_hypothesis_maps.py"


rule compute_hypothesis_responses:
    """Compute the shipped neural observer's response for a batch of unpadded stimuli."""
    output:
        fixation.hypothesis.neural_maps,
    log:
        f"{context.logs}/compute_hypothesis_responses/{{batch}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.neural.estimate_mb(),
        runtime=requests.estimate_minutes(10 + 1.5 * context.batch_size),
    params:
        **create_params(
            "compute_hypothesis_responses",
            lambda wildcards: {
                "images": fixation.track_images(fixation.hypothesis.batches[wildcards.batch])
            },
            padding_grey=fixation.config.hypothesis.padding_grey,
            patch_px=fixation.config.vision.patch_px,
            px_per_degree=fixation.config.people.px_per_degree,
            backbone=fixation.neural.backbone,
        ),
    script:
        "../../scripts/compute_hypothesis_responses.py"


rule fit_hypothesis:
    """Fit the response's exponents to each category, with cross-validation by image."""
    input:
        trials=fixation.paths.trials,
        patch_maps=fixation.hypothesis.patch_map_files,
        neural_maps=fixation.hypothesis.neural_map_files,
    output:
        fixation.hypothesis.summary,
    log:
        f"{context.logs}/fit_hypothesis.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_recordings_mb() + 3 * fixation.hypothesis.image_count,
        runtime=fixation.estimate_image_minutes(fixation.hypothesis.image_count),
    params:
        **create_params(
            "fit_hypothesis",
            categories=fixation.hypothesis.categories,
            distorted=fixation.config.hypothesis.distorted,
            patch_px=fixation.config.vision.patch_px,
            brisque_floor=fixation.config.response.brisque_floor,
            px_per_degree=fixation.config.people.px_per_degree,
            blur_deg=fixation.config.hypothesis.blur_deg,
            fold_count=fixation.config.people.folds,
            seed=fixation.config.seed,
        ),
    script:
        "../../scripts/fit_hypothesis.py"


rule write_hypothesis_table:
    """Tabulate the exponents and the held-out information of local BRISQUE."""
    input:
        fixation.hypothesis.summary,
    output:
        table=report_table(fixation.hypothesis.table, "fixation_hypothesis", "Fixations"),
    log:
        f"{context.logs}/write_hypothesis_table.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params("write_hypothesis_table"),
    script:
        "../../scripts/write_hypothesis_table.py"


rule hypothesis:
    """The test of Tu's hypothesis on people's fixations, and nothing else."""
    input:
        get_hypothesis_files,
