import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
from small_study import render_shifted_pair

import stereogaze as sg
from stereogaze.prediction.model_file import read_model, write_model

MINIMAL_MODEL_PATH = Path(__file__).with_name("model-version-1.json")
# Written by the workflow of release 0.1.0 from `small_study`, whose scores are model-labelled.
RELEASED_MODEL_PATH = Path(__file__).with_name("model-release-0.1.0.json")


def write_modified_model(directory, source, overrides):
    path = directory / "model.json"
    path.write_text(json.dumps(json.loads(source.read_text()) | overrides))
    return path


def test_a_version_1_file_scores_by_the_documented_formula():
    left, right, _ = render_shifted_pair(0, -4)
    features = sg.extract_features(
        left, right, sg.estimate_disparity(left, right, "dsad", (-12, 10))
    )
    z = np.array(
        [(features["disparity_negative_mean"] + 3) / 2, (features["disparity_low_mean"] + 5) / 4]
    )
    kernel = np.exp(-0.25 * np.sum((z - [[0, 1], [-1, -0.5]]) ** 2, axis=1))
    assert sg.load_model(MINIMAL_MODEL_PATH).score(left, right) == pytest.approx(
        3 + kernel @ [0.75, -0.75]
    )


@pytest.mark.parametrize(
    ("seed", "shift", "size", "expected"),
    [
        (100, -6, (128, 72), 2.8905273979527557),
        (101, -2, (128, 72), 4.276432002701759),
        (102, 1, (128, 72), 4.435860619502339),
        (103, 5, (128, 72), 3.0681304993975176),
        (104, -8, (256, 144), 3.6899107965805227),
    ],
)
def test_a_released_model_predicts_the_scores_of_its_release(seed, shift, size, expected):
    left, right, _ = render_shifted_pair(seed, shift, size)
    assert sg.load_model(RELEASED_MODEL_PATH).score(left, right) == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"matcher": {"maps": "maps/{id}.png", "sign": -1, "scale": 0.25, "offset": 0.0}},
        {
            "name": "dsad: edges+um",
            "feature_set": "edges+um",
            "custom_features": {"edges": {"function": "a:b", "options": {"sigma": 2}}},
            "gaze": None,
        },
    ],
)
def test_version_2_adds_to_the_released_layout(tmp_path, overrides):
    source = write_modified_model(tmp_path, RELEASED_MODEL_PATH, overrides)
    expected, stored = json.loads(source.read_text()), read_model(source)
    write_model(
        tmp_path / "copy.json",
        stored.specification,
        features=stored.features,
        regression=stored.regression,
        pair_count=expected["pairs"],
        srocc_mean=expected["srocc_mean"],
    )
    actual = json.loads((tmp_path / "copy.json").read_text())
    labels = {"origin": "model", "rated": "comfort", "higher_is_better": True}
    if expected["gaze"]:
        expected["gaze"]["observer"] = "fitted"
    if "maps" in expected["matcher"]:
        expected["matcher"]["missing_value"] = None
    assert actual["labels"].pop("note").startswith(expected["labels"]["note"])
    added = {"written_by": sg.__version__, "version": 2, "alignment": "none", "labels": labels}
    assert actual == expected | added
    assert read_model(tmp_path / "copy.json") == stored


def test_a_pair_outside_the_search_range_raises_input_error():
    left, right, _ = render_shifted_pair(0, 18)
    with pytest.raises(sg.InputError, match=r"model's search range \[-12, 10\].*\[-12, 2\d\]"):
        sg.load_model(MINIMAL_MODEL_PATH).score(left, right)


@pytest.mark.parametrize(("name", "value"), [("gamma", -1), ("scale", [1, 0]), ("C", np.inf)])
def test_an_invalid_regression_value_is_named(tmp_path, name, value):
    regression = json.loads(MINIMAL_MODEL_PATH.read_text())["regression"] | {name: value}
    with pytest.raises(sg.InputError, match=f"regression.{name} must be"):
        sg.load_model(
            write_modified_model(tmp_path, MINIMAL_MODEL_PATH, {"regression": regression})
        )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"version": 3}, "version is 3"),
        ({"format": "other"}, "format is 'other'"),
        ({"regression": {}}, "lacks 'regression.mean'"),
        ({"features": ["one"]}, "not a usable"),
        ({"display": {"width_m": -1, "distance_m": 1}}, "width_m must be 0.01 to 100"),
        ({"search_range": [3, -3]}, "search_range must be"),
        ({"width_px": 0}, "width_px must be"),
        ({"labels": {"origin": "other"}}, "labels.origin must be"),
        ({"feature_set": "gaze"}, "not a usable"),
        ({"matcher": {"function": "os:getcwd"}}, "would run os:getcwd"),
        ({"feature_set": "x", "custom_features": {"x": {"function": "a:b"}}}, "would run a:b"),
        ({"feature_set": "x", "custom_features": {"x": {"function": "sgm"}}}, "would run sgm"),
    ],
)
def test_an_invalid_or_untrusted_file_raises_input_error(tmp_path, overrides, message):
    with pytest.raises(sg.InputError, match=message):
        sg.load_model(write_modified_model(tmp_path, MINIMAL_MODEL_PATH, overrides))


def test_a_version_1_file_is_unaligned_and_rates_comfort():
    model = sg.load_model(RELEASED_MODEL_PATH)
    assert (model.alignment, model.rated, model.higher_is_better) == ("none", "comfort", True)


def test_a_quality_model_says_so(tmp_path):
    labels = {"origin": "human", "rated": "quality", "higher_is_better": False}
    overrides = {"version": 2, "alignment": "none", "labels": labels}
    model = sg.load_model(write_modified_model(tmp_path, MINIMAL_MODEL_PATH, overrides))
    assert (model.labels, model.rated, model.higher_is_better) == ("human", "quality", False)
    assert model.label_note.endswith("quality, not comfort; lower is better.")


def test_a_model_aligns_a_pair_only_if_its_training_did(tmp_path):
    left, right, _ = render_shifted_pair(0, -4, (128, 74))
    unaligned_model = sg.load_model(MINIMAL_MODEL_PATH)
    expected = unaligned_model.score(left[2:], right[2:])
    overrides = {"version": 2, "alignment": "auto"}
    model = sg.load_model(write_modified_model(tmp_path, MINIMAL_MODEL_PATH, overrides))
    assert model.score(left[2:], right[:-2]) == pytest.approx(expected, abs=0.02)
    assert unaligned_model.score(left[2:], right[:-2]) != pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("kernel_value", [0.009, 0.011])
def test_a_pair_far_from_every_support_vector_gets_no_score(tmp_path, kernel_value):
    left, right, _ = render_shifted_pair(0, -4)
    record = json.loads(MINIMAL_MODEL_PATH.read_text())
    features = sg.extract_features(
        left, right, sg.estimate_disparity(left, right, "dsad", (-12, 10))
    )
    distance = np.sqrt(-np.log(kernel_value) / record["regression"]["gamma"])
    regression = record["regression"] | {
        "mean": [features[name] for name in record["features"]],
        "support": [[distance, 0], [0, 50]],
    }
    path = write_modified_model(tmp_path, MINIMAL_MODEL_PATH, {"regression": regression})
    if kernel_value < 0.01:
        with pytest.raises(sg.InputError, match="outside the model's training data"):
            sg.load_model(path).score(left, right)
    else:
        assert sg.load_model(path).score(left, right) == pytest.approx(3 + 0.75 * kernel_value)


MALFORMED_VALUES = [
    *(None, True, 0, -1, 2, 0.5, 1e-320, 1e35, 1e308, 10**400, float("nan"), float("inf")),
    *("", "x", "dflow", "gaze", "paper", "um+", "\ud800", [], [[]], [1], ["a", "b"], {}, {"x": 1}),
    *({"window": "a"}, {"window": 10**9}, {"window": None}, {"left": 1}),
]


def mutate_field(record, rng):
    """Delete or replace one value at a random depth of `record`."""
    container = record
    while True:
        keys = list(container) if isinstance(container, dict) else range(len(container))
        key = keys[rng.integers(len(keys))]
        if not isinstance(container[key], dict | list) or not container[key] or rng.random() < 0.2:
            break
        container = container[key]
    if rng.random() < 0.1:
        del container[key]
    else:
        container[key] = MALFORMED_VALUES[rng.integers(len(MALFORMED_VALUES))]


@pytest.mark.parametrize("source", [MINIMAL_MODEL_PATH, RELEASED_MODEL_PATH])
def test_any_malformed_file_gives_a_finite_score_or_input_error(tmp_path, source):
    rng, path = np.random.default_rng(0), tmp_path / "model.json"
    left, right, _ = render_shifted_pair(100, -6)
    contents = [b"", b"[]", b"3", b"\xff\xfe\x00", b"[" * 100_000, source.read_bytes()[:300]]
    for _ in range(500 if source == MINIMAL_MODEL_PATH else 100):
        record = json.loads(source.read_text()) | {"version": 2, "alignment": "none"}
        mutate_field(record, rng)
        contents.append(json.dumps(record).encode())
    scores = []
    for content in contents:
        path.write_bytes(content)
        with contextlib.suppress(sg.InputError):
            scores.append(sg.load_model(path).score(left, right))
    assert np.isfinite(scores).all()
    assert 0.1 < len(scores) / len(contents) < 0.6
