# The functions that rules call. They read the objects that the Snakefile creates.
import os
import re

from stereogaze.study.discomfort.report_items import FIGURES
from stereogaze.study.pipeline import resources as requests
from stereogaze.study.pipeline.outputs import list_figure_files, list_table_files
from stereogaze.study.pipeline.terminal import exit_on_input_error

FULLWIDTH_BRACES = str.maketrans("{}", "｛｝")  # Snakemake expands wildcards in a label


def report_file(path, caption, study, kind):
    """Mark `path` as an entry of the HTML report. `caption` names a file in workflow/report."""
    stem = os.path.splitext(os.path.basename(path))[0]
    name = re.sub(r"_(?!\w*})", " ", stem)  # a wildcard's name keeps its underscores
    return report(
        path,
        caption=f"../report/{caption}.rst",
        category=study,
        subcategory=kind,
        labels={"name": re.sub(r"^(Table|Figure)(\d+) ", r"\1 \2: ", name.capitalize())},
    )


def report_table(stem, caption, study):
    """Return a table's file in each format. The report shows the HTML file."""
    *other_paths, html_path = list_table_files(stem)
    return [*other_paths, report_file(html_path, caption, study, "Tables")]


def report_figure(stem, caption, study):
    """Return a figure's file in each format. The report shows the PNG file."""
    png_path, *other_paths = list_figure_files(stem)
    return [report_file(png_path, caption, study, "Figures"), *other_paths]


def report_discomfort_figure(name):
    return report_figure(f"{discomfort.paths.figures}/{FIGURES[name]}", name, "Discomfort")


def report_contact_sheet():
    """The sheets of a large set would use up the report's size budget, and are left out."""
    if len(discomfort.batches) > 6:
        return discomfort.paths.contact_sheet
    return report(
        discomfort.paths.contact_sheet,
        caption="../report/contact_sheet.rst",
        category="Discomfort",
        subcategory="Contact sheets",
        labels=lambda wildcards: {
            "from": discomfort.batches[wildcards.batch].pairs[0].id.translate(FULLWIDTH_BRACES),
            "to": discomfort.batches[wildcards.batch].pairs[-1].id.translate(FULLWIDTH_BRACES),
        },
    )


def get_target_files(study):
    """List every result, since Snakemake does not remake a missing intermediate file."""
    return [*studies[study].files, studies[study].provenance_file]


def create_set_pattern(predicate):
    """Return a pattern for the wildcard set_prefix of the data sets that satisfy `predicate`."""
    prefixes = [prefix for prefix, dataset in discomfort.datasets.items() if predicate(dataset)]
    return f"(?:{'|'.join(prefixes)})" if prefixes else "(?!)"


def get_dataset(wildcards):
    return discomfort.datasets[wildcards.set_prefix]


def get_max_pixels():
    return max(dataset.max_pixels for dataset in discomfort.datasets.values())


def get_max_pair_count():
    return max(len(dataset.pairs) for dataset in discomfort.datasets.values())


def get_batch_mb(stage):
    return requests.estimate_image_mb(stage, get_max_pixels())


def get_batch_minutes(stage):
    pair_count = min(context.batch_size, get_max_pair_count())
    return requests.estimate_image_minutes(stage, get_max_pixels(), pair_count)


def get_feature_stage(wildcards):
    return "custom" if discomfort.extractors[wildcards.extractor].custom_group else "features"


def get_hypothesis_files(wildcards):
    with exit_on_input_error():
        return fixation.hypothesis.list_target_files()


def get_people_files(wildcards):
    with exit_on_input_error():
        return fixation.list_people_files()
