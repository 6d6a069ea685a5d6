from stereogaze.study.discomfort.display_names import get_figure_footer
from stereogaze.study.discomfort.plan import format_model_paths
from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.parameters import create_params


rule summarize_models:
    """Figures of merit, F-tests and bootstrap statistics of all models."""
    input:
        evaluations=format_model_paths(discomfort.paths.evaluation, discomfort.models),
        scores=discomfort.paths.scores,
        findings=discomfort.paths.findings,
        raters=[discomfort.paths.raters] * bool(discomfort.dataset.ratings.sheet),
        checks=discomfort.check_inputs,
    output:
        summary=discomfort.paths.summary,
        performance=discomfort.paths.performance,
        predictions=discomfort.paths.predictions,
    log:
        f"{context.logs}/summarize_models.log",
    priority: 3
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=600 + len(discomfort.dataset.pairs) * len(discomfort.models) // 2000,
        runtime=requests.estimate_minutes(
            1e-7
            * len(discomfort.dataset.pairs)
            * len(discomfort.models)
            * settings.evaluation.bootstrap
        ),
    params:
        **create_params(
            "summarize_models",
            models=discomfort.models,
            labels=discomfort.labels,
            comparisons=discomfort.comparisons,
            resample_count=settings.evaluation.bootstrap,
            seed=settings.evaluation.seed,
        ),
    script:
        "../../scripts/summarize_models.py"


rule collect_matcher_costs:
    """One matcher's times and accuracy."""
    input:
        matching=lambda wildcards: expand(
            discomfort.paths.matching_times,
            algorithm=wildcards.algorithm,
            batch=discomfort.dataset.list_parts(
                discomfort.get_matching_stage(wildcards.algorithm)
            ),
        ),
        features=lambda wildcards: discomfort.list_timed_feature_files(wildcards.algorithm),
        accuracy=lambda wildcards: discomfort.list_accuracy_files(wildcards.algorithm),
    output:
        discomfort.paths.matcher_costs,
    log:
        f"{context.logs}/collect_matcher_costs/{{algorithm}}.log",
    priority: 3
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=200,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params("collect_matcher_costs"),
    script:
        "../../scripts/collect_matcher_costs.py"


rule write_discomfort_tables:
    """Tables 1 to 9 and the claims."""
    input:
        summary=discomfort.paths.summary,
        costs=expand(discomfort.paths.matcher_costs, algorithm=discomfort.matchers),
    output:
        [
            report_table(
                f"{discomfort.paths.tables}/{stem}",
                "table3" if matcher else stem.split("_")[0],
                "Discomfort",
            )
            for stem, matcher in discomfort.tables.items()
        ],
    log:
        f"{context.logs}/write_discomfort_tables.log",
    priority: 3
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=400,
        runtime=requests.estimate_minutes(5),
    params:
        **create_params(
            "write_discomfort_tables", matchers=list(discomfort.matchers), tables=discomfort.tables
        ),
        note=discomfort.label_note,  # for the report captions
    script:
        "../../scripts/write_discomfort_tables.py"


rule plot_disparity_maps:
    """Figures 1 and 2: example pairs, their maps and histograms."""
    input:
        maps=[path for path, _ in discomfort.locate_example_maps()],
        checks=discomfort.check_inputs,
    output:
        figure1=report_discomfort_figure("figure1"),
        figure2=report_discomfort_figure("figure2"),
    log:
        f"{context.logs}/plot_disparity_maps.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=requests.estimate_figure_mb(
            discomfort.dataset.max_pixels, len(discomfort.examples), len(discomfort.matchers)
        ),
        runtime=get_batch_minutes("plotting"),
    params:
        **create_params(
            "plot_disparity_maps",
            examples=discomfort.track_examples(),
            record_indices=[index for _, index in discomfort.locate_example_maps()],
            matchers=list(discomfort.matchers),
            width_in=settings.figures.width_in,
            footer=get_figure_footer(discomfort.labels),
        ),
        note=discomfort.label_note,  # for the report captions
    script:
        "../../scripts/plot_disparity_maps.py"


use rule plot_disparity_maps as plot_feature_distributions with:
    output:
        figure3=report_discomfort_figure("figure3"),
        figure4=report_discomfort_figure("figure4"),
    log:
        f"{context.logs}/plot_feature_distributions.log",


rule plot_predictions:
    """Figure 5: predictions against scores."""
    input:
        summary=discomfort.paths.summary,
        costs=expand(discomfort.paths.matcher_costs, algorithm=discomfort.matchers),
    output:
        figure5=report_discomfort_figure("figure5"),
    log:
        f"{context.logs}/plot_predictions.log",
    priority: 3
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=700,
        runtime=requests.estimate_minutes(20),
    params:
        **create_params(
            "plot_predictions",
            matchers=list(discomfort.matchers),
            models=discomfort.plotted_models,
            width_in=settings.figures.width_in,
        ),
        note=discomfort.label_note,  # for the report captions
    script:
        "../../scripts/plot_predictions.py"


use rule plot_predictions as plot_srocc_against_time with:
    output:
        figure6=report_discomfort_figure("figure6"),
    log:
        f"{context.logs}/plot_srocc_against_time.log",


rule draw_contact_sheet:
    """Every pair of a batch beside its maps."""
    input:
        unpack(
            lambda wildcards: {
                f"maps_{index}": discomfort.list_map_files(name, wildcards.batch)
                for index, name in enumerate(discomfort.matchers)
            }
        ),
    output:
        report_contact_sheet(),
    log:
        f"{context.logs}/draw_contact_sheet/{{batch}}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=get_batch_mb("plotting"),
        runtime=get_batch_minutes("plotting"),
    params:
        **create_params(
            "draw_contact_sheet",
            lambda wildcards: {"batch": discomfort.dataset.track_batch(wildcards.batch)},
            matchers=list(discomfort.matchers),
            note=get_figure_footer(discomfort.labels),
        ),
        note=discomfort.label_note,  # for the report captions
    script:
        "../../scripts/draw_contact_sheet.py"
