from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule measure_distraction:
    """Simulate every observer on a batch of images, at every quality."""
    output:
        fixation.paths.distraction,
    log:
        f"{context.logs}/measure_distraction/{{batch}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_distraction_mb(),
        runtime=lambda wildcards: fixation.estimate_distraction_minutes(wildcards.batch),
    params:
        **create_params(
            "measure_distraction",
            lambda wildcards: {
                "images": fixation.track_images(fixation.distraction_batches[wildcards.batch])
            },
            experiment=fixation.track_experiment(),
        ),
    script:
        "../../scripts/measure_distraction.py"


rule write_distraction_table:
    """Summarise distraction over all images, with its controls."""
    input:
        fixation.distraction_files,
    output:
        table=report_table(fixation.paths.distraction_table, "fixation_distraction", "Fixations"),
        summary=fixation.paths.distraction_summary,
    log:
        f"{context.logs}/write_distraction_table.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params(
            "write_distraction_table",
            scanpath_count=fixation.experiment.scanpath_count,
            region_fraction=fixation.experiment.region_fraction,
        ),
    script:
        "../../scripts/write_distraction_table.py"


rule plot_distraction:
    """Plot the distraction table."""
    input:
        fixation.paths.distraction_summary,
    output:
        report_figure(fixation.paths.distraction_figure, "fixation_distraction_plot", "Fixations"),
    log:
        f"{context.logs}/plot_distraction.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=400,
        runtime=requests.estimate_minutes(3),
    params:
        **create_params("plot_distraction", width_in=settings.figures.fixation_width_in),
    script:
        "../../scripts/plot_distraction.py"
