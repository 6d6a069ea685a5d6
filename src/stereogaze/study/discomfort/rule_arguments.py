"""The inputs and arguments of the jobs for raw ratings and for test sets."""

from stereogaze.datasets.ratings import RatingSheet
from stereogaze.study.discomfort.paths import DatasetPaths
from stereogaze.study.discomfort.plan import DiscomfortPlan
from stereogaze.study.pipeline.parameters import Arguments, TrackedBy


def get_screening_arguments(plan: DiscomfortPlan, set_prefix: str) -> Arguments:
    dataset, evaluation = plan.datasets[set_prefix], plan.config.evaluation
    ratings = dataset.ratings
    options = ratings.model_dump(include={"scale", "missing_values", "exclude"})
    sheet = RatingSheet(str(ratings.sheet), **options)
    return {
        "sheet": TrackedBy(sheet, [dataset.ratings_hash, options]),
        "scenes": dataset.scenes,
        "labels": dataset.labels,
        "max_threshold": None if ratings.screening == "none" else ratings.max_threshold,
        "alpha": ratings.alpha,
        "split_count": None if dataset.name else evaluation.splits,
        "seed": evaluation.seed,
    }


def list_cross_dataset_inputs(plan: DiscomfortPlan, test_set: str) -> dict[str, str | list[str]]:
    """Return the files of both sets, under keys that start with `training` or `test`."""
    inputs: dict[str, str | list[str]] = {}
    for role, dataset in (("training", plan.dataset), ("test", plan.test_sets[test_set])):
        paths = DatasetPaths(plan.paths.directory, dataset.prefix)
        parts = dataset.list_parts("inspection")
        inputs |= {
            f"{role}_scores": paths.scores,
            f"{role}_check": paths.range_check,
            f"{role}_inspections": [plan.paths.inspection.format(batch=name) for name in parts],
            f"{role}_signatures": [plan.paths.signatures.format(batch=name) for name in parts],
        }
        for index, name in enumerate(plan.tested_feature_sets):
            inputs[f"{role}_features_{index}"] = plan.list_feature_files(
                name, test_set=dataset.name
            )
    return inputs


def get_cross_dataset_arguments(plan: DiscomfortPlan, test_set: str) -> Arguments:
    return {
        "name": test_set,
        "feature_sets": plan.tested_feature_sets,
        "training_labels": plan.labels,
        "test_labels": plan.test_sets[test_set].labels,
        **plan.config.evaluation.model_dump(include={"seed", "folds", "C", "gamma", "bootstrap"}),
    }


def describe_test_conditions(plan: DiscomfortPlan, test_set: str) -> str:
    """Return the sentences that state how a test set was reconciled with the training set."""
    note = (
        f"Both sets were matched at a width of {plan.dataset.width_px} px over the range "
        f"{list(plan.search_range)}."
    )
    is_display_different = plan.test_sets[test_set].display != plan.display
    return note + " Their displays differ, which features in pixels ignore." * is_display_different
