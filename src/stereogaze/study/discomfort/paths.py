"""The files of the discomfort study. Patterns have Snakemake's wildcards in braces."""


def format_set_prefix(test_set: str | None) -> str:
    """Return the value of the wildcard `set_prefix` for a test set, or for the study's own set."""
    return f"test_sets/{test_set}/" if test_set else ""


class DatasetPaths:
    """The files of one data set. `prefix` is `test_sets/NAME/`, or empty for the study's own."""

    def __init__(self, directory: str, prefix: str) -> None:
        self.inspection_table = f"{directory}/{prefix}inspection.csv"
        self.score_table = f"{directory}/{prefix}scores.csv"
        self.rater_table = f"{directory}/tables/{prefix}raters"
        self.predictions = f"{directory}/{prefix}predictions.csv"
        self.shared_scenes = f"{directory}/{prefix}shared_scenes.csv"

        work = f"{directory}/work/{prefix}"
        self.scores = f"{work}scores.json"
        self.raters = f"{work}raters.json"
        self.findings = f"{work}findings.json"
        self.range_check = f"{work}outside_range.json"
        self.summary = f"{work}summary.json"


class DiscomfortPaths(DatasetPaths):
    """The results under `directory`, and the intermediate files under its `work`."""

    def __init__(self, directory: str) -> None:
        super().__init__(directory, "")
        self.any_set = DatasetPaths(directory, "{set_prefix}")
        self.test_set = DatasetPaths(directory, format_set_prefix("{test_set}"))
        self.test_table = f"{directory}/tables/table10_{{test_set}}"
        self.directory = directory
        self.builtin_dataset = f"{directory}/builtin"
        self.feature_table = f"{directory}/features/{{algorithm}}.parquet"
        self.model = f"{directory}/models/{{algorithm}}.{{feature_set}}.json"
        self.performance = f"{directory}/performance.csv"
        self.contact_sheet = f"{directory}/contact_sheets/contact_sheet_{{batch}}.png"
        self.tables = f"{directory}/tables"
        self.figures = f"{directory}/figures"

        work = f"{directory}/work"
        self.rendering_marker = f"{work}/rendered_{{index}}"
        self.inspection = f"{work}/inspection/{{batch}}.json"
        self.signatures = f"{work}/inspection/{{batch}}.arrow"
        self.maps = f"{work}/maps/{{algorithm}}/{{batch}}.arrow"
        self.matching_times = f"{work}/maps/{{algorithm}}/{{batch}}.json"
        self.accuracy = f"{work}/accuracy/{{algorithm}}.json"
        self.gaze = f"{work}/gaze/{{batch}}.arrow"
        self.features = f"{work}/features/{{algorithm}}/{{extractor}}/{{batch}}.json"
        self.view_features = f"{work}/view_features/{{extractor}}/{{batch}}.json"
        self.truth_features = f"{work}/features/truth/truth/{{batch}}.json"
        self.evaluation = f"{work}/evaluation/{{algorithm}}/{{feature_set}}.json"
        self.matcher_costs = f"{work}/costs/{{algorithm}}.json"
