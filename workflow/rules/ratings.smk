from stereogaze.study.discomfort.rule_arguments import get_screening_arguments
from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule screen_raters:
    """The scores from raw ratings, without the raters who fail the screening."""
    output:
        scores=discomfort.paths.any_set.scores,
        raters=discomfort.paths.any_set.raters,
        table=discomfort.paths.any_set.score_table,
    log:
        f"{context.logs}/{{set_prefix}}screen_raters.log",
    wildcard_constraints:
        set_prefix=create_set_pattern(lambda dataset: dataset.ratings.sheet),
    priority: 20
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=600 + get_max_pair_count() // 10,
        runtime=requests.estimate_minutes(1e-5 * get_max_pair_count() * settings.evaluation.splits),
    params:
        **create_params(
            "screen_raters",
            lambda wildcards: get_screening_arguments(discomfort, wildcards.set_prefix),
        ),
    script:
        "../../scripts/screen_raters.py"


rule write_rater_table:
    """Each rater's agreement with the others, and who was dropped."""
    input:
        discomfort.paths.any_set.raters,
    output:
        report_table(discomfort.paths.any_set.rater_table, "raters", "Discomfort"),
    log:
        f"{context.logs}/{{set_prefix}}write_rater_table.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=300,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params(
            "write_rater_table", lambda wildcards: {"labels": get_dataset(wildcards).labels}
        ),
    script:
        "../../scripts/write_rater_table.py"
