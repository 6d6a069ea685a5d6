"""Users' saliency maps, scanpath tables and functions."""

import csv
import itertools
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import stereogaze as sg
from stereogaze.cli.main import main
from stereogaze.fixation.metrics.names import SCANPATH_METRICS
from stereogaze.fixation.metrics.records import TrialScores
from stereogaze.fixation.models.custom import create_function_model, read_saliency_map
from stereogaze.fixation.protocols import ConditionalModel, ScanpathModel
from stereogaze.stats.paired_tests import adjust_p_values
from stereogaze.study.config import Config
from stereogaze.study.fixation import recording_summary
from stereogaze.study.fixation.comparisons import compare_models
from stereogaze.study.fixation.custom_models import generate_custom_models
from stereogaze.study.fixation.human_evaluation import score_models, summarize_scores
from stereogaze.study.fixation.plan import FixationPlan
from stereogaze.study.fixation.trials import read_trials
from stereogaze.study.pipeline.run import RunContext

SIZE = (120, 80)
NAMES = ["=a.png", "b.png", "c.png"]
MAP = np.random.default_rng(0).integers(0, 256, (20, 30)).astype(np.uint8)
GREY = np.zeros(SIZE[::-1], np.uint8)
POINTS = np.random.default_rng(0).uniform((2, 2, 80), (118, 78, 400), (3, 4, 10, 3)).round(1)
HEADER = ("image", "observer", "order", "x", "y", "duration_ms")


def write_table(path, header=HEADER, points=POINTS):
    """Write the columns in `header`, where any other name stands for the observer."""
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for image, observer, order in np.ndindex(points.shape[:3]):
            values = NAMES[image], observer, order, *points[image, observer, order]
            row = dict(zip(HEADER, values, strict=True))
            writer.writerow(row.get(name, observer) for name in header)


@pytest.fixture(autouse=True)
def study_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("images", "maps"):
        Path(name).mkdir()
    for index, name in enumerate(NAMES):
        Image.fromarray(np.roll(MAP, index)).resize(SIZE).save(f"images/{name}")
        Image.fromarray(MAP).save(f"maps/{name}")
    write_table("people.csv")


def create_plan(custom, **people):
    people = {"images": "images", "fixations": "people.csv", "folds": 3} | people
    images = {"images": ["images"]}
    fixation = images | {"distraction": images, "people": people, "custom": custom}
    context = RunContext("results", 10)
    plan = FixationPlan(Config.parse_mapping({"fixation": fixation}).fixation, context)
    context.file_hashes.save()
    return plan


def load_models(**model):
    plan = create_plan({"mine": model})
    return list(generate_custom_models(plan.scoring.sources["mine"].value, plan.stimuli, 0))


def score_in_batches(plan, trial_set, models, batch_size):
    options, paths = {"scoring": plan.scoring.parameters, "scores_ceiling": True}, []
    for indices in itertools.batched(range(len(models)), batch_size, strict=False):
        paths.append(f"{indices[0]}.arrow")
        batch = [{"mine": models[index]} for index in indices]
        score_models(trial_set, batch, paths[-1], "d.arrow", trial_indices=indices, **options)
    return summarize_scores(trial_set, paths, px_per_degree=24)


def test_scores_do_not_depend_on_the_batches():
    plan, models = create_plan({}), load_models(scanpaths="people.csv")
    trial_set = read_trials(table=plan.track_recordings()["table"].value, fold_count=3, seed=0)
    whole, split = (score_in_batches(plan, trial_set, models, size) for size in (10, 1))
    assert whole == split and len(whole.rows) == 3 * len(models) > 3


def test_the_recorded_scanpaths_as_a_model_score_the_ceiling():
    plan = create_plan({})
    trial_set = read_trials(table=plan.track_recordings()["table"].value, fold_count=3, seed=0)
    scores = score_in_batches(plan, trial_set, load_models(scanpaths="people.csv"), batch_size=10)
    rows = {row.model: row for row in scores.rows}
    assert rows["mine"].cc == pytest.approx(1)
    for name in SCANPATH_METRICS:
        assert 0 < getattr(rows["mine"], name) == getattr(rows["people"], name)


@pytest.mark.parametrize("identifier", ["observer", "scanpath", "path"])
def test_scanpath_tables_load(identifier):
    write_table("mine.csv", (identifier, "x", "y", "duration_ms", "order", "image"))
    models = load_models(scanpaths="mine.csv")
    np.testing.assert_allclose([model.scanpaths for model in models], POINTS)


def test_a_table_needs_no_identifier_for_one_scanpath_and_may_use_another_frame():
    write_table("mine.csv", ("image", "order", "x", "y"), POINTS[:, :1] / (*SIZE, 1) * 224)
    table = {"screen_px": [224, 224], "placement": "stretch"}
    scanpaths = np.array([m.scanpaths for m in load_models(scanpaths="mine.csv", table=table)])
    np.testing.assert_allclose(scanpaths[..., :2], POINTS[:, :1, :, :2], atol=1e-5)
    assert np.isnan(scanpaths[..., 2]).all()


def test_the_output_of_the_scanpath_command_loads():
    options = "--paths", "3", "--output", "mine.csv", "--density", "densities"
    assert main(["scanpath", "images", *options]) == 0
    observer = sg.FittedObserver(sg.read_image(f"images/{NAMES[0]}"))
    scanpaths = np.array(load_models(scanpaths="mine.csv")[0].scanpaths)[..., :2]
    np.testing.assert_allclose(scanpaths, observer.simulate_scanpaths(paths=3), atol=0.006)
    assert load_models(maps="densities")[0].density().shape == SIZE[::-1]


@pytest.mark.parametrize(
    ("header", "points", "message"),
    [
        (HEADER, POINTS[:2], "no scanpath on 1 of the 3 images, such as c.png"),
        (HEADER, POINTS * 2, "lie outside their image"),
        (HEADER, POINTS / 2, "lie in the left 49%"),
        (HEADER, POINTS[:, :1] / (*SIZE, 1), "lie in the left 1%"),
        (("image", "observer", "x", "y"), POINTS, "no column order"),
        (("image", "order", "x", "y"), POINTS, "a second fixation"),
    ],
)
def test_invalid_tables_fail_during_planning(header, points, message):
    write_table("mine.csv", header, points)
    with pytest.raises(sg.InputError, match=f"fixation.custom.mine: .*{message}"):
        create_plan({"mine": {"scanpaths": "mine.csv"}})


@pytest.mark.parametrize(
    ("custom", "message"),
    [
        ({"mine": {}}, "exactly one of"),
        ({"mine": {"maps": "maps", "function": "a:b"}}, "exactly one of"),
        ({"mine": {"maps": "maps", "options": {"a": 1}}}, "applies only to function"),
        ({"People": {"maps": "maps"}}, "another model has this name"),
        ({"a": {"maps": "maps"}, "A": {"maps": "maps"}}, "another model has this name"),
        ({"a_history": {"maps": "maps"}}, "must not end in"),
        ({"mine": {"maps": "absent"}}, "absent is not a directory"),
        ({"mine": {"maps": "images"}}, "is the stimulus itself"),
        ({"mine": {"maps": "maps/{id}.npy"}}, "=a.npy does not exist"),
        ({"mine": {"function": "absent:predict"}}, "no module absent"),
    ],
)
def test_invalid_models_fail_during_planning(custom, message):
    with pytest.raises(sg.InputError, match=message):
        create_plan(custom)


def test_each_image_needs_exactly_one_map():
    np.save("maps/B.npy", MAP)
    with pytest.raises(sg.InputError, match=r"are both maps of b\.png"):
        load_models(maps="maps")
    assert len(load_models(maps="maps/{id}.png")) == 3
    Path("maps/b.png").unlink()
    assert len(load_models(maps="maps")) == 3
    Path("maps/c.png").unlink()
    with pytest.raises(sg.InputError, match=r"has no map of c\.png"):
        load_models(maps="maps")


def test_an_edited_map_or_table_changes_only_its_own_key():
    def list_keys():
        plan = create_plan({"a": {"maps": "maps"}, "b": {"scanpaths": "mine.csv"}})
        return [source.key for source in plan.scoring.sources.values()]

    write_table("mine.csv")
    first = list_keys()
    Image.fromarray(MAP[::-1]).save("maps/b.png")
    second = list_keys()
    write_table("mine.csv", points=POINTS[::-1])
    third = list_keys()
    assert first[0] != second[0] == third[0]
    assert first[1] == second[1] != third[1]


def test_an_unchanged_fixation_file_is_parsed_once(monkeypatch):
    expected = create_plan({}).track_recordings()
    monkeypatch.setattr(recording_summary, "read_recordings", None)
    assert create_plan({}).track_recordings() == expected


def test_unordered_fixations_plan_no_sequence_results():
    def list_stems():
        return {Path(path).stem for path in create_plan({}).list_people_files()}

    ordered_stems = list_stems()
    write_table("people.csv", ("image", "x", "y"))
    assert ordered_stems - list_stems() == {"scanpaths", "saccade_lengths"}


def test_examples_select_the_density_figures():
    assert list(create_plan({}, examples=["c.png", "b.png"]).scoring.examples) == ["b", "c"]
    with pytest.raises(sg.InputError, match="examples: 'd' is not"):
        create_plan({}, examples=["d"])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("grey.png", MAP),
        ("rgb.bmp", np.dstack([MAP] * 3)),
        ("deep.png", MAP.astype(np.uint16) + 300),
        ("float.tif", MAP.astype(np.float32) * 1e-9),
    ],
)
def test_map_images_keep_their_precision(name, values):
    Image.fromarray(values).save(name)
    np.testing.assert_array_equal(read_saliency_map(name, SIZE), np.atleast_3d(values)[..., 0])


def test_invalid_map_files_are_rejected():
    Image.fromarray(np.dstack([MAP, MAP, ~MAP])).save("colours.png")
    Image.fromarray(np.dstack([MAP * 0, MAP])).save("alpha.png")
    np.save("objects.npy", np.array([[None]]))
    messages = {
        "colours.png": "has colours",
        "alpha.png": "opaque",
        "objects.npy": "not a readable",
    }
    for name, message in messages.items():
        with pytest.raises(sg.InputError, match=message):
            read_saliency_map(name, SIZE)


def return_option(image, result):
    assert image.shape == (80, 120, 3)
    image[:] = 255
    return result


def draw_scanpath(image, seed):
    return np.random.RandomState(seed).uniform(2, 80, (5, 2))


def create_model(result):
    return create_function_model(f"{__name__}:return_option", {"result": result}, GREY, 0)


def test_functions_return_maps_scanpaths_or_models():
    np.testing.assert_array_equal(create_model(MAP[None]).density(), MAP)
    np.testing.assert_array_equal(create_model(POINTS[0]).scanpaths, POINTS[0])
    np.testing.assert_array_equal(create_model(POINTS[0, 0].tolist()).scanpaths, POINTS[0, :1])
    ragged = create_model([POINTS[0, 0], POINTS[0, 1, :2]])
    assert list(map(len, ragged.scanpaths)) == [10, 2]
    assert not isinstance(create_model(SimpleNamespace(density=lambda: MAP)), ScanpathModel)
    observer = sg.FittedObserver(np.tile(MAP, (4, 4)))
    model = create_model(observer)
    assert isinstance(model, ConditionalModel)
    history = POINTS[0, 0, :, :2]
    np.testing.assert_allclose(model.density(history), observer.density(history))
    assert not GREY.any()


def test_a_function_receives_a_32_bit_seed():
    first, repeated, other = (
        create_function_model(f"{__name__}:draw_scanpath", {}, GREY, seed << 40).scanpaths[0]
        for seed in (1, 1, 2)
    )
    assert (first == repeated).all()
    assert (first != other).all()


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "must be a saliency map, scanpaths or a model; got None"),
        (np.ones((80, 120, 3)), "has 3 channels"),
        (np.full((8, 12), np.inf), "must be finite"),
        (POINTS[0, :, :, 1::-1], "outside the image"),
        ([POINTS[0, 0], POINTS[0, 1, :, 1::-1]], "outside the image"),
        (SimpleNamespace(density=lambda: 1 / 0), r"density\(\) .* failed: ZeroDivisionError"),
    ],
)
def test_invalid_results_are_rejected(result, message):
    with pytest.raises(sg.InputError, match=message):
        create_model(result).density()


def test_paired_tests_equal_scipy():
    values = np.random.default_rng(0).normal([[0], [0.5], [1], [2]], 1, (4, 12))
    models = "a", "b", "b_history", "people"
    rows = [
        TrialScores(model=model, trial_index=index, auc=0.5, nss=nss, information_gain=0)
        for model, series in zip(models, values, strict=True)
        for index, nss in enumerate(series)
        if (model, index) != ("people", 0)
    ]
    scores = SimpleNamespace(rows=rows, image_names=[""] * 12, list_models=lambda: list(models))
    tests = list(compare_models(scores))
    assert {test.p for test in tests if test.metric != "nss"} == {1}
    actual = {test[:2]: test for test in tests if test.metric == "nss"}
    expected = {
        ("a", "people"): stats.ttest_rel(values[0, 1:], values[3, 1:]),
        ("b", "a"): stats.ttest_rel(values[1], values[0]),
        ("b", "people"): stats.ttest_rel(values[1, 1:], values[3, 1:]),
    }
    assert list(actual) == list(expected)
    for test, result in zip(actual.values(), expected.values(), strict=True):
        assert test.p_uncorrected == pytest.approx(result.pvalue)
        upper_bound = test.difference + test.difference_margin
        assert upper_bound == pytest.approx(result.confidence_interval().high)
    best = min(actual.values(), key=lambda test: test.p)
    assert best.p == pytest.approx(3 * best.p_uncorrected)


def test_holm_adjustment():
    adjusted = adjust_p_values([0.04, np.nan, 0.01, 0.03, 0.6, 0.7])
    np.testing.assert_allclose(adjusted, [0.12, np.nan, 0.05, 0.12, 1, 1])
