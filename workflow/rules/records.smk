from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params
from stereogaze.study.pipeline.provenance import collect_provenance


rule write_provenance:
    """Record the configuration, versions, commit and inputs, after all other jobs."""
    input:
        lambda wildcards: studies[wildcards.study].files,
    output:
        f"{context.results}/{{study}}/provenance.json",
    log:
        f"{context.logs}/write_provenance/{{study}}.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=200,
        runtime=requests.estimate_minutes(1),
    params:
        **create_params(
            "write_provenance",
            lambda wildcards: {
                "provenance": collect_provenance(
                    settings.model_dump(mode="json"), studies[wildcards.study].inputs_hash
                )
            },
        ),
    script:
        "../../scripts/write_provenance.py"
