from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule write_fixation_claims:
    """Test each observation of Tu (2021)."""
    input:
        noise=fixation.paths.noise_statistics,
        images=fixation.distraction_files,
        scores=fixation.paths.scores if fixation.has_recordings else [],
        hypothesis=fixation.hypothesis.summary_files,
    output:
        table=report_table(fixation.paths.claims_table, "fixation_claims", "Fixations"),
    log:
        f"{context.logs}/write_fixation_claims.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params("write_fixation_claims"),
    script:
        "../../scripts/write_fixation_claims.py"
