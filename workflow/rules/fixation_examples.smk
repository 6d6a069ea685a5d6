from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule simulate_example:
    """Simulate the Bayesian observers on one image and on its compressed copy."""
    output:
        fixation.paths.example,
    log:
        f"{context.logs}/simulate_example/{{image}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fixation.estimate_image_mb(),
        runtime=fixation.estimate_image_minutes(2),
    params:
        **create_params(
            "simulate_example",
            lambda wildcards: {"image_path": fixation.track_example(wildcards.image)},
            simulation=fixation.simulation,
            codec=fixation.config.codec,
            quality=fixation.config.quality,
        ),
    script:
        "../../scripts/simulate_example.py"


rule plot_example_figures:
    """Plot Figures 3, 5 and 6 of one image."""
    input:
        fixation.paths.example,
    output:
        figure3=report_figure(fixation.paths.figure3, "fixation_figure3", "Fixations"),
        figure5=report_figure(fixation.paths.figure5, "fixation_figure5", "Fixations"),
        figure6=report_figure(fixation.paths.figure6, "fixation_figure6", "Fixations"),
    log:
        f"{context.logs}/plot_example_figures/{{image}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=600,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params(
            "plot_example_figures",
            lambda wildcards: {"image_name": fixation.examples[wildcards.image].id},
            codec=fixation.config.codec,
            quality=fixation.config.quality,
            width_in=settings.figures.fixation_width_in,
        ),
    script:
        "../../scripts/plot_example_figures.py"


rule simulate_noise_search:
    """Simulate the Bayesian observers on 1/f noise."""
    output:
        example=fixation.paths.noise_example,
        statistics=fixation.paths.noise_statistics,
    log:
        f"{context.logs}/simulate_noise_search.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=fixation.estimate_image_minutes(10),
    params:
        **create_params("simulate_noise_search", simulation=fixation.pristine_simulation),
    script:
        "../../scripts/simulate_noise_search.py"


rule plot_noise_figures:
    """Plot Figures 2 and 4."""
    input:
        fixation.paths.noise_example,
    output:
        figure2=report_figure(fixation.paths.figure2, "fixation_figure2", "Fixations"),
        figure4=report_figure(fixation.paths.figure4, "fixation_figure4", "Fixations"),
    log:
        f"{context.logs}/plot_noise_figures.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=requests.estimate_minutes(3),
    params:
        **create_params("plot_noise_figures", width_in=settings.figures.fixation_width_in),
    script:
        "../../scripts/plot_noise_figures.py"
