"""Training of the neural observer, and its jobs in the study."""

import csv

import numpy as np
import pytest
from PIL import Image
from running import count_rule_jobs, run_snakemake
from skimage import data

import stereogaze as sg
from stereogaze.core.errors import InputError
from stereogaze.study.config import Config
from stereogaze.study.fixation.neural_plan import NeuralPlan
from stereogaze.study.fixation.neural_trials import read_training_trials
from stereogaze.study.pipeline.run import RunContext

torch = pytest.importorskip("torch", reason="needs the extra neural")

from stereogaze.fixation.models.neural import backbone, parameters, training  # noqa: E402

SIZE = (400, 300)
SIGNATURE = np.zeros(backbone.FEATURE_COUNT, np.float32)


def create_image(rng, **overrides):
    """Random features with one marked patch, which draws every second fixation for 400 ms."""
    features = rng.standard_normal((6, 8, backbone.FEATURE_COUNT), np.float32)
    row, column = rng.integers(6), rng.integers(8)
    features[row, column, ::4] += 2
    scanpaths = rng.uniform((0, 0), SIZE, (6, 9, 2))
    scanpaths[:, ::2] = (np.array([column, row]) + rng.uniform(0.2, 0.8, (6, 5, 2))) * 50
    durations = np.tile([400.0, 200, 400, 200, np.nan, 200, 400, 200, 1], (6, 1))
    values = {"scanpaths": list(scanpaths), "durations_ms": list(durations)} | overrides
    features = features.astype(np.float16)
    return training.TrainingImage(features=features, size=SIZE, px_per_degree=12, **values)


def test_training_recovers_the_target_and_the_durations():
    rng = np.random.default_rng(0)
    fit = training.train_observer([create_image(rng) for _ in range(20)], SIGNATURE, seed=0)
    for _ in range(5):
        image = create_image(rng)
        observer, scanpath = image.create_observer(fit), image.scanpaths[0]
        patch_masses = observer.density().reshape(6, 3, 8, 3).sum(axis=(1, 3))
        column, row = (scanpath[0] // 50).astype(int)
        assert patch_masses.argmax() == row * 8 + column and patch_masses.max() > 0.25
        assert np.median(observer.predict_durations(scanpath)[::2]) == pytest.approx(400, rel=0.15)


def test_unordered_data_is_reproducible_and_keeps_the_bundled_priors(monkeypatch, tmp_path):
    monkeypatch.setattr(training, "_MIN_STEPS", 1)
    images = [create_image(np.random.default_rng(0), has_order=False)]
    fits = [training.train_observer(images, SIGNATURE, seed=seed) for seed in (1, 1, 2)]
    first, repeated, reseeded = (fit.readout.projection.weight for fit in fits)
    assert torch.allclose(first, repeated, atol=1e-4) and not torch.allclose(first, reseeded)
    shipped = parameters.load_shipped_parameters()
    np.testing.assert_array_equal(fits[0].saccades, shipped.saccades)
    np.testing.assert_array_equal(fits[0].durations, shipped.durations)


def write_dataset(directory, image_indices):
    """Write crops of a photograph, with fixations around their centres, and return the settings."""
    directory.mkdir()
    rng, rows = np.random.default_rng(0), [("image", "observer", "order", "x", "y", "duration_ms")]
    for number, index in enumerate(image_indices):
        Image.fromarray(data.coffee()[:120, 40 * index :][:, :160]).save(
            directory / f"{number}.png"
        )
        rows += [
            (f"{number}.png", person, order, *rng.uniform((20, 20, 100), (140, 100, 400)).round())
            for person, order in np.ndindex(3, 5)
        ]
    with open(directory / "gaze.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    return {"images": str(directory), "fixations": str(directory / "gaze.csv"), "px_per_degree": 6}


def create_plan(**fixation):
    return NeuralPlan(Config.parse_mapping({"fixation": fixation}).fixation, RunContext("r", 50))


def test_an_image_in_two_datasets_has_one_fold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people = write_dataset(tmp_path / "a", range(6)) | {"folds": 3}
    other = write_dataset(tmp_path / "b", [5, 7, 3, 0, 1, 2, 4])
    plan = create_plan(people=people, neural={"datasets": {"other": other}})
    assert sum(map(len, plan.batches.values())) == 7
    trials = read_training_trials(plan.datasets, 3, 0)
    assert len(trials) == 13 and len({(item.image_hash, item.trial.fold) for item in trials}) == 7


def test_invalid_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = write_dataset(tmp_path / "a", range(2))
    assert not create_plan().files
    for neural, message in [
        ({"enabled": True}, "set fixation.people or"),
        ({"datasets": {"People": dataset}}, "names must differ"),
        ({"datasets": {"a": dataset}}, "datasets.a: 5 folds need"),
        ({"datasets": {"a": dataset | {"px_per_degree": 0.01}}}, "px_per_degree must be"),
        ({"datasets": {"a": dataset}, "backbone": "absent"}, "absent/model.safetensors"),
    ]:
        with pytest.raises(InputError, match=message):
            create_plan(neural=neural)


def read_rows(path):
    with open(path, encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.workflow
def test_workflow_trains_and_cross_validates(tmp_path):
    people = write_dataset(tmp_path / "a", range(2)) | {"folds": 2, "paths": 1}
    neural = {"datasets": {"second-set": write_dataset(tmp_path / "b", range(3))}}
    config = {"batch_size": 2, "fixation": {"people": people, "neural": neural}}
    names = "neural_observer.safetensors", "tables/neural.csv", "tables/people.csv"
    targets = [f"results/fixation/{name}" for name in names]
    assert count_rule_jobs(run_snakemake(tmp_path, config, *targets))["train_neural_fold"] == 2
    observer_path, neural_path, people_path = (tmp_path / target for target in targets)
    row, second_row = read_rows(neural_path)
    (people_row,) = (row for row in read_rows(people_path) if row["model"] == "neural")
    assert (row["dataset"], row["image_count"]) == ("people", "2")
    assert (second_row["dataset"], second_row["image_count"]) == ("second-set", "3")
    assert float(row["nss"]) == pytest.approx(float(people_row["nss"]))
    assert "75 fixations on 2 images of people" in parameters.load_parameters(observer_path).origin
    assert sg.NeuralObserver(data.coffee(), observer_path).density().sum() == pytest.approx(1)
