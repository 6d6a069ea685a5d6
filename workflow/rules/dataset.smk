from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import TrackedBy, create_params

# A rule for each job, since the outputs of a rule cannot be a function of its wildcards.
for job_index, scene_indices in enumerate(discomfort.rendered_scenes):

    rule:
        """Some of the built-in scenes, with their true disparity."""
        name:
            f"render_dataset_{job_index}"
        output:
            marker=touch(discomfort.image_inputs[job_index]),
            files=discomfort.list_builtin_files(scene_indices),
        log:
            f"{context.logs}/render_dataset/{job_index}.log",
        priority: 30
        conda:
            CONDA_ENVIRONMENT
        threads: 1
        resources:
            mem_mb=500,
            runtime=requests.estimate_minutes(0.3 * len(scene_indices)),
        params:
            **create_params(
                "render_dataset",
                directory=TrackedBy(discomfort.paths.builtin_dataset, None),
                scene_indices=scene_indices,
                seed=settings.dataset.builtin.seed,
            ),
        script:
            "../../scripts/render_dataset.py"


if discomfort.dataset.is_builtin:

    rule simulate_scores:
        """The model-labelled score of each built-in pair."""
        input:
            discomfort.image_inputs,
        output:
            discomfort.paths.scores,
        log:
            f"{context.logs}/simulate_scores.log",
        priority: 4
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        threads: 1
        resources:
            mem_mb=300,
            runtime=requests.estimate_minutes(5),
        params:
            **create_params(
                "simulate_scores",
                directory=TrackedBy(discomfort.paths.builtin_dataset, None),
                display=discomfort.display,
                scene_count=settings.dataset.builtin.scenes,
                seed=settings.dataset.builtin.seed,
            ),
        script:
            "../../scripts/simulate_scores.py"


rule write_scores:
    """Each pair's scene and score: all that evaluation needs of the manifest."""
    output:
        discomfort.paths.any_set.scores,
    log:
        f"{context.logs}/{{set_prefix}}write_scores.log",
    wildcard_constraints:
        set_prefix=create_set_pattern(lambda dataset: dataset.scores),
    priority: 4
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=300,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params("write_scores", lambda wildcards: {"scores": get_dataset(wildcards).scores}),
    script:
        "../../scripts/write_scores.py"


rule inspect_pairs:
    """Each pair's disparities, vertical offset, view order and content signature."""
    input:
        discomfort.image_inputs,
    output:
        inspection=discomfort.paths.inspection,
        signatures=discomfort.paths.signatures,
    log:
        f"{context.logs}/inspect_pairs/{{batch}}.log",
    priority: 10
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=get_batch_mb("inspection"),
        runtime=get_batch_minutes("inspection"),
    params:
        **create_params(
            "inspect_pairs",
            lambda wildcards: {"batch": discomfort.track_batch(wildcards.batch)},
        ),
    script:
        "../../scripts/inspect_pairs.py"


rule write_inspection_table:
    """The measurements and problems of all pairs. It succeeds, so that the table is kept."""
    input:
        inspections=lambda wildcards: expand(
            discomfort.paths.inspection, batch=get_dataset(wildcards).list_parts("inspection")
        ),
        signatures=lambda wildcards: expand(
            discomfort.paths.signatures, batch=get_dataset(wildcards).list_parts("inspection")
        ),
    output:
        table=discomfort.paths.any_set.inspection_table,
        findings=discomfort.paths.any_set.findings,
    log:
        f"{context.logs}/{{set_prefix}}write_inspection_table.log",
    priority: 20
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500 + get_max_pair_count() // 25,
        runtime=requests.estimate_minutes(0.005 * get_max_pair_count()),
    params:
        **create_params(
            "write_inspection_table",
            lambda wildcards: discomfort.get_inspection_table_arguments(wildcards.set_prefix),
        ),
    script:
        "../../scripts/write_inspection_table.py"


rule validate_pairs:
    """Stop early, with one message that lists every pair with a problem."""
    input:
        table=discomfort.paths.any_set.inspection_table,
        findings=discomfort.paths.any_set.findings,
    output:
        discomfort.paths.any_set.range_check,
    log:
        f"{context.logs}/{{set_prefix}}validate_pairs.log",
    priority: 20
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=400,
        runtime=requests.estimate_minutes(5),
    params:
        # Row numbers appear only in the error message, so sorting the manifest reruns nothing.
        **create_params(
            "validate_pairs",
            lambda wildcards: {"row_numbers": TrackedBy(get_dataset(wildcards).row_numbers, None)},
        ),
    script:
        "../../scripts/validate_pairs.py"
