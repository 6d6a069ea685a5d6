from pathlib import Path

import pytest
from PIL import Image
from small_study import write_small_study

from stereogaze.core.errors import InputError
from stereogaze.study.config import Config
from stereogaze.study.discomfort.plan import DiscomfortPlan
from stereogaze.study.pipeline.run import RunContext


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_small_study(tmp_path)


def create_plan(config):
    settings = Config.parse_mapping(config)
    return DiscomfortPlan(settings, RunContext(settings.results, settings.batch_size))


@pytest.mark.parametrize(
    ("section", "values", "message"),
    [
        (
            "evaluation",
            {"split": 5},
            "config key evaluation.split: unknown key; did you mean splits",
        ),
        ("evaluation", {"splits": "many"}, "evaluation.splits: must be a valid integer.*'many'"),
        ("evaluation", {"folds": 7}, "too few scenes"),
        ("display", {"width_m": float("nan")}, "display.width_m"),
        ("disparity", {"algorithms": ["sad"]}, "unknown matcher 'sad'"),
        ("disparity", {"search_range": [5, -5]}, "disparity.search_range"),
        ("disparity", {"search_range": [-9999, 0]}, "limit of ±4096"),
        ("disparity", {"custom": {"sgm": {"function": "dsad"}}}, "reserved"),
        ("disparity", {"custom": {"a": {"maps": "{id}.pfm"}}}, "sign and scale"),
        ("disparity", {"custom": {"a": {"function": "no.such:f"}}, "algorithms": ["a"]}, "no.such"),
        ("features", {"sets": ["disparity+mu"]}, "'mu'"),
        ("figures", {"pairs": ["zz"]}, "no pair has the id 'zz'"),
        ("figures", {"models": ["dsad:zz"]}, "figures.models: the study has no model 'dsad:zz'"),
        ("evaluation", {"comparisons": ["a", "b"]}, "^config key evaluation.comparisons: must.*$"),
        ("evaluation", {"comparisons": [["dsad:um", "dsad:disparity"]]}, "no model 'dsad:um'"),
        ("evaluation", {"test_sets": {"a": "views"}}, "test_sets.a: views/config/config.yaml"),
        ("evaluation", {"test_sets": {"a": "none.csv"}}, "test_sets.a: none.csv"),
        ("dataset", {"ratings": {"sheet": "none.csv"}}, "none.csv"),
        ("dataset", {"ratings": {"scale": [5, 1]}}, "dataset.ratings.scale"),
        ("dataset", {"manifest": None, "ratings": {"sheet": "a"}}, "requires dataset.manifest"),
        ("dataset", {"middlebury": "views"}, "dataset.middlebury"),
        ("dataset", {"width_px": 30000}, "dataset.width_px"),
    ],
)
def test_a_bad_setting_is_named(study, section, values, message):
    config = study[1]
    with pytest.raises(InputError, match=message):
        create_plan(config | {section: config.get(section, {}) | values})


@pytest.mark.parametrize(
    ("corrupt_file", "message"),
    [
        (lambda path: path.unlink(), "does not exist"),
        (lambda path: path.write_text("text"), "not a readable"),
        (lambda path: Image.new("L", (128, 70)).save(path), "128 x 72 and 128 x 70"),
    ],
)
def test_a_bad_image_names_its_row(study, tmp_path, corrupt_file, message):
    corrupt_file(tmp_path / study[0][3][3])
    with pytest.raises(InputError, match=f"row 5 \\(id 'a03'\\).*{message}"):
        create_plan(study[1])


def test_the_default_range_follows_the_working_width(study):
    config = study[1] | {"disparity": {}}
    assert create_plan(config).search_range == (-8, 6)
    config["dataset"]["width_px"] = 1920
    assert create_plan(config).search_range == (-120, 90)


def test_custom_matcher_is_compared_with_the_papers_best_model(study):
    disparity = {"algorithms": ["dsad", "mine"], "custom": {"mine": {"function": "dssim"}}}
    plan = create_plan(study[1] | {"disparity": disparity})
    comparisons = [(plan.models[i], plan.models[j]) for i, j in plan.comparisons]
    assert (("mine", "disparity+um+nss"), ("dsad", "disparity+um+nss")) in comparisons


def test_custom_group_named_asymmetry_replaces_the_builtin_one(study):
    features = {"sets": ["asymmetry"], "custom": {"asymmetry": {"function": "math:hypot"}}}
    plan = create_plan(study[1] | {"features": features})
    assert plan.extractors["asymmetry"].function == "math:hypot"
    assert all("/features/dsad/asymmetry/" in path for path in plan.list_feature_files("dsad"))


def test_the_parts_that_a_job_reads_hold_its_pairs(study):
    plan = create_plan({"dataset": {"builtin": {"scenes": 23}}})

    def list_pairs(paths):
        return [*plan.dataset.parts[Path(path).stem].pairs for path in paths]

    for name, batch in plan.batches.items():
        assert list_pairs(plan.list_gaze_files(name)) == list(batch.pairs)
        for matcher in plan.matchers:
            map_paths = plan.list_map_files(matcher, name)
            assert list_pairs(map_paths) == list(batch.pairs)
            for path in map_paths:
                inspected = list_pairs(plan.list_alignment_files(matcher, Path(path).stem))
                assert set(list_pairs([path])) <= set(inspected)
    assert len(plan.dataset.list_parts("dflow")) > len(plan.dataset.list_parts("sgm")) > 2
    located = [list_pairs([path])[index] for path, index in plan.locate_example_maps()]
    examples = [plan.batches[batch].pairs[index] for batch, index in plan.examples]
    assert located == [pair for pair in examples for _ in plan.matchers]
    assert [*indices for indices in plan.rendered_scenes] == list(range(23))
