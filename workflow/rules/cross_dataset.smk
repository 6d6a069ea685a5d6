from stereogaze.study.discomfort.rule_arguments import (
    describe_test_conditions,
    get_cross_dataset_arguments,
    list_cross_dataset_inputs,
)
from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule evaluate_test_set:
    """Every model, trained without the scenes that a test set shows, and tested on that set."""
    input:
        unpack(lambda wildcards: list_cross_dataset_inputs(discomfort, wildcards.test_set)),
    output:
        summary=discomfort.paths.test_set.summary,
        predictions=discomfort.paths.test_set.predictions,
        shared_scenes=discomfort.paths.test_set.shared_scenes,
    log:
        f"{context.logs}/test_sets/{{test_set}}/evaluate_test_set.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=requests.estimate_evaluation_mb(get_max_pair_count(), 1) + get_max_pair_count() // 10,
        runtime=requests.estimate_evaluation_minutes(
            get_max_pair_count(),
            1,
            len(discomfort.models)
            * (
                settings.evaluation.fit_count // settings.evaluation.splits
                + settings.evaluation.bootstrap
            ),
        ),
    params:
        **create_params(
            "evaluate_test_set",
            lambda wildcards: get_cross_dataset_arguments(discomfort, wildcards.test_set),
        ),
    script:
        "../../scripts/evaluate_test_set.py"


rule write_test_set_table:
    """Table 10, for one test set."""
    input:
        summary=discomfort.paths.test_set.summary,
        raters=lambda wildcards: [discomfort.paths.test_set.raters]
        * bool(discomfort.test_sets[wildcards.test_set].ratings.sheet),
    output:
        report_table(discomfort.paths.test_table, "table10", "Discomfort"),
    log:
        f"{context.logs}/test_sets/{{test_set}}/write_test_set_table.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=300,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params(
            "write_test_set_table",
            lambda wildcards: {
                "conditions_note": describe_test_conditions(discomfort, wildcards.test_set)
            },
        ),
    script:
        "../../scripts/write_test_set_table.py"
