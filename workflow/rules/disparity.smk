from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule match:
    """One matcher's maps of one batch."""
    input:
        discomfort.image_inputs,
        inspection=lambda wildcards: discomfort.list_alignment_files(
            wildcards.algorithm, wildcards.batch
        ),
    output:
        maps=discomfort.paths.maps,
        times=discomfort.paths.matching_times,
    log:
        f"{context.logs}/match/{{algorithm}}/{{batch}}.log",
    priority: 5
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards: get_batch_mb(discomfort.get_matching_stage(wildcards.algorithm)),
        runtime=lambda wildcards: get_batch_minutes(
            discomfort.get_matching_stage(wildcards.algorithm)
        ),
    params:
        **create_params(
            "match",
            lambda wildcards: discomfort.get_match_arguments(wildcards.algorithm, wildcards.batch),
        ),
    script:
        "../../scripts/match.py"


rule accuracy:
    """One matcher's bad pixels on Middlebury."""
    output:
        discomfort.paths.accuracy,
    log:
        f"{context.logs}/accuracy/{{algorithm}}.log",
    priority: 3
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards: requests.estimate_image_mb(
            discomfort.get_matching_stage(wildcards.algorithm), discomfort.middlebury_pixels
        ),
        runtime=lambda wildcards: requests.estimate_image_minutes(
            discomfort.get_matching_stage(wildcards.algorithm),
            discomfort.middlebury_pixels,
            discomfort.middlebury_scene_count,
        ),
    params:
        **create_params(
            "accuracy",
            lambda wildcards: {"matcher": discomfort.track_matcher(wildcards.algorithm)},
            scene_directories=discomfort.middlebury_scenes,
        ),
    script:
        "../../scripts/accuracy.py"
