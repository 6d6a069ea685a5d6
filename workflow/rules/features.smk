from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule simulate_gaze:
    """The fitted observer's fixations on each left view."""
    input:
        discomfort.image_inputs,
    output:
        discomfort.paths.gaze,
    log:
        f"{context.logs}/simulate_gaze/{{batch}}.log",
    priority: 5
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=get_batch_mb("gaze") + 600 * (discomfort.gaze.observer == "neural"),
        runtime=get_batch_minutes("gaze")
        + requests.estimate_minutes(context.batch_size) * (discomfort.gaze.observer == "neural"),
    params:
        **create_params(
            "simulate_gaze",
            lambda wildcards: {"batch": discomfort.track_batch(wildcards.batch)},
            parameters=discomfort.gaze,
        ),
    script:
        "../../scripts/simulate_gaze.py"


rule features:
    """One extractor's features, from one matcher's maps of one batch."""
    input:
        maps=lambda wildcards: discomfort.list_map_files(wildcards.algorithm, wildcards.batch),
        gaze=lambda wildcards: discomfort.list_gaze_files(wildcards.batch)
        * (wildcards.extractor == "gaze"),
    output:
        discomfort.paths.features,
    log:
        f"{context.logs}/features/{{algorithm}}/{{extractor}}/{{batch}}.log",
    wildcard_constraints:
        extractor=r"(?!truth/)[\w-]+",
    priority: 4
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards: get_batch_mb(get_feature_stage(wildcards)),
        runtime=lambda wildcards: get_batch_minutes(get_feature_stage(wildcards)),
    params:
        **create_params(
            "features",
            lambda wildcards: discomfort.get_feature_arguments(
                wildcards.extractor, wildcards.batch
            ),
        ),
    script:
        "../../scripts/features.py"


rule extract_view_features:
    """One extractor's features that need no disparity map, for all matchers."""
    input:
        discomfort.image_inputs,
    output:
        discomfort.paths.view_features,
    log:
        f"{context.logs}/extract_view_features/{{extractor}}/{{batch}}.log",
    priority: 4
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=get_batch_mb("dflow"),
        runtime=get_batch_minutes("dflow"),
    params:
        **create_params(
            "extract_view_features",
            lambda wildcards: discomfort.get_feature_arguments(
                wildcards.extractor, wildcards.batch
            ),
        ),
    script:
        "../../scripts/extract_view_features.py"


rule extract_truth_features:
    """The features of the true disparity, which give the ceiling."""
    input:
        discomfort.image_inputs,
    output:
        discomfort.paths.truth_features,
    log:
        f"{context.logs}/extract_truth_features/{{batch}}.log",
    priority: 4
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=get_batch_mb("features"),
        runtime=get_batch_minutes("features"),
    params:
        **create_params(
            "extract_truth_features",
            lambda wildcards: {
                "batch": discomfort.dataset.track_batch(
                    wildcards.batch, discomfort.dataset.truth_hashes
                )
            },
            display=discomfort.display,
        ),
    script:
        "../../scripts/extract_truth_features.py"


rule write_feature_table:
    """All features of one matcher, with a row for each pair."""
    input:
        features=lambda wildcards: discomfort.list_feature_files(wildcards.algorithm),
    output:
        discomfort.paths.feature_table,
    log:
        f"{context.logs}/write_feature_table/{{algorithm}}.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=700,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params("write_feature_table"),
    script:
        "../../scripts/write_feature_table.py"
