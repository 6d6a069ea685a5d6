import csv
import os
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from running import ROOT, count_rule_jobs, run_snakemake
from skimage import data

import stereogaze as sg
from stereogaze.study.config import Config
from stereogaze.study.fixation.plan import FixationPlan
from stereogaze.study.pipeline.run import RunContext

IMAGE_DIRECTORY = "my 'images' {é}"
NAMES = ["$a$ {1}.png", "b.png", "c.png", "d.png"]
FIXATIONS = f"{IMAGE_DIRECTORY}/gaze {{x}}.csv"
PEOPLE = {"images": IMAGE_DIRECTORY, "fixations": FIXATIONS, "folds": 2, "paths": 3}
AFTER_FIXATIONS = {
    "refit_observer",
    "refit_fold",
    "score_fixation_models",
    "summarize_fixation_scores",
    "write_score_tables",
    "plot_saccade_lengths",
    "plot_densities",
    "write_fixation_claims",
}
FIGURES = {
    "plot_example_figures",
    "plot_noise_figures",
    "plot_distraction",
    "plot_saccade_lengths",
    "plot_densities",
}
DISTRACTION = {"measure_distraction", "write_distraction_table", "plot_distraction"}


def render_image(index):
    """A dim photograph with one bright red square, at which the simulated people look."""
    image, (x, y) = data.coffee()[:100, 60 * index :][:, :150] // 3, get_target(index)
    image[y - 8 : y + 8, x - 8 : x + 8] = (255, 20, 20)
    return image


def get_target(index):
    return 25 + 33 * (index % 4), 25 + 50 * (index % 2)


def write_study(directory, *, seed=0, reverse=False):
    (directory / IMAGE_DIRECTORY).mkdir(parents=True, exist_ok=True)
    rng, rows = np.random.default_rng(seed), []
    for index, name in enumerate(NAMES):
        if not (directory / IMAGE_DIRECTORY / name).exists():
            Image.fromarray(render_image(index)).save(directory / IMAGE_DIRECTORY / name)
        for person, order in np.ndindex(3, 5):
            rows.append((name, person, order, *rng.normal(get_target(index), 3).round(1)))
    with open(directory / FIXATIONS, "w", newline="", encoding="utf-8") as file:
        header = ("image", "observer", "order", "x", "y")
        csv.writer(file).writerows([header, *(rows[::-1] if reverse else rows)])


def create_config(**fixation):
    distraction = {"images": [IMAGE_DIRECTORY], "qualities": [5], "codecs": ["jpeg"], "paths": 3}
    settings = {
        "images": [f"{IMAGE_DIRECTORY}/{NAMES[0]}"],
        "distraction": distraction,
        "people": PEOPLE,
    }
    return {"batch_size": 3, "fixation": settings | {"fixations": 5} | fixation}


def read_tables(directory):
    return {p.name: p.read_text("utf-8") for p in directory.glob("results/fixation/**/*.csv")}


@pytest.mark.workflow
def test_the_study_runs_and_reruns_exactly(tmp_path):
    root, directory, clean = tmp_path / "project", tmp_path / "study", tmp_path / "clean"
    for part in ("src", "scripts", "workflow", "config", "envs"):
        shutil.copytree(ROOT / part, root / part)
    shutil.copy(ROOT / "Snakefile", root)

    def run_study(*args, working_directory=directory, **fixation):
        arguments = (working_directory, create_config(**fixation), "fixation", *args)
        return count_rule_jobs(run_snakemake(*arguments, root=root, PYTHONPATH=str(root / "src")))

    write_study(directory)
    assert run_study()["measure_distraction"] == len(NAMES)
    results = directory / "results/fixation"
    scores = {
        row["model"]: row
        for row in csv.DictReader(read_tables(directory)["people.csv"].splitlines())
    }
    assert float(scores["fitted"]["auc"]) > 0.95 > 0.6 > float(scores["centre_bias"]["auc"])
    density = sg.FittedObserver(render_image(1), results / "fitted_observer.json").density()
    row, column = np.unravel_index(density.argmax(), density.shape)
    assert np.hypot(*(np.array([column, row]) * 150 / density.shape[1] - get_target(1))) < 8
    assert {p.name[:7] for p in results.glob("figures/figure*.png")} == {
        f"figure{number}" for number in range(2, 7)
    }

    write_study(directory, reverse=True)
    assert run_study() == {}
    after_tau = {"simulate_example", "plot_example_figures", *DISTRACTION}
    assert set(run_study("-n", response={"tau": 2})) == {*after_tau, "write_fixation_claims"}
    write_study(directory, seed=1)
    assert set(run_study("-n")) == {"read_trials", *AFTER_FIXATIONS}

    Image.fromarray(render_image(7)).save(directory / IMAGE_DIRECTORY / "d.png")
    os.utime(directory / IMAGE_DIRECTORY / "d.png", (1e9, 1e9))
    before, job_counts = read_tables(directory), run_study()
    batches = {"measure_distraction", "compute_cues", "analyse_stimuli"}
    assert set(job_counts) == {"read_trials", *DISTRACTION} | batches | AFTER_FIXATIONS
    assert {job_counts[name] for name in batches} == {1}
    shutil.copytree(directory / IMAGE_DIRECTORY, clean / IMAGE_DIRECTORY)
    run_study(
        "--until",
        "write_fixation_claims",
        "write_score_tables",
        "write_distraction_table",
        working_directory=clean,
    )
    assert read_tables(directory) == read_tables(clean)
    assert all(read_tables(directory)[name] != text for name, text in before.items())

    for name in ("plotting/scanpaths.py", "study/fixation/result_figures.py"):
        with open(root / "src/stereogaze" / name, "a") as file:
            file.write("EDITED = True\n")
    assert set(run_study("-n")) == FIGURES

    run_study(people={})
    assert set(read_tables(directory)) == {"claims.csv", "distraction.csv"}
    assert "set fixation.people.images" in read_tables(directory)["claims.csv"]
    run_study("--report", "report.html", people={})
    page = (directory / "report.html").read_text("utf-8")
    assert "not scored against people" in page
    assert all(f"Figure {number}." in page for number in range(2, 7))


MODELS_SOURCE = """
def find_red(image, power):
    return (image[..., 0] / 255) ** power
"""


@pytest.mark.workflow
def test_custom_models_join_the_tables_and_the_target_people_runs_nothing_else(tmp_path):
    write_study(tmp_path)
    (tmp_path / "my_models.py").write_text(MODELS_SOURCE)
    (tmp_path / "maps").mkdir()
    for index, name in enumerate(NAMES):
        np.save(tmp_path / "maps" / f"{name}.npy", (render_image(index)[..., 0] / 255) ** 8)
    custom = {
        "red": {"function": "my_models:find_red", "options": {"power": 8}},
        "replay": {"scanpaths": FIXATIONS},
        "stored": {"maps": "maps"},
    }
    config = create_config(custom=custom, people=PEOPLE | {"examples": ["b.png"]})

    def run_target(*args):
        arguments = tmp_path, config | {"python_path": ["."]}, *args
        return set(count_rule_jobs(run_snakemake(*arguments)))

    custom_rules = {"score_custom_model", "summarize_model_scores"}
    scoring_rules = AFTER_FIXATIONS - {"write_fixation_claims"} | custom_rules
    expected_rules = {"read_trials", "compute_cues", "analyse_stimuli", *scoring_rules}
    assert run_target("people") - {"people"} == expected_rules
    people, scanpaths, comparisons = (
        pd.read_csv(tmp_path / f"results/fixation/tables/{name}.csv", index_col="model")
        for name in ("people", "scanpaths", "comparisons")
    )
    assert list(people.index[-4:]) == list(scanpaths.index[-4:]) == [*custom, "people"]
    assert people.loc["red", "nss"] == people.loc["stored", "nss"] > 5
    assert scanpaths.loc["replay", "dtw"] == scanpaths.loc["people", "dtw"]
    differences = comparisons.loc["red"].set_index("reference")["nss"]
    assert differences["elm"] == pytest.approx(people.loc["red", "nss"] - people.loc["elm", "nss"])
    assert sg.read_image(tmp_path / "results/fixation/figures/densities_b.png").std() > 20

    (tmp_path / "my_models.py").write_text(MODELS_SOURCE + "EDITED = True\n")
    unaffected_rules = {
        "refit_observer",
        "refit_fold",
        "score_fixation_models",
        "summarize_fixation_scores",
    }
    assert run_target("people", "-n") - {"people"} == scoring_rules - unaffected_rules


@pytest.fixture
def create_plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path)

    def create_plan(**fixation):
        settings = Config.parse_mapping(create_config(**fixation))
        return FixationPlan(settings.fixation, RunContext(settings.results, settings.batch_size))

    return create_plan


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"images": ["absent.png"]}, "fixation.images: absent.png does not exist"),
        ({"images": ["skimage:parrots"]}, "no sample 'parrots'; it has astronaut"),
        ({"images": ["."]}, "contains no image file"),
        ({"people": {"images": IMAGE_DIRECTORY}}, "set both"),
        ({"people": PEOPLE | {"folds": 5}}, "5 folds need as many images"),
        ({"vision": {"patch_px": 128}, "response": {"brisque_window_px": 128}}, "than one patch"),
        ({"vision": {"floor": 5}}, "must be below peak"),
        ({"vision": {"sigma": 5}}, "did you mean sigma_px"),
    ],
)
def test_invalid_settings_fail_during_planning(create_plan, settings, message):
    with pytest.raises(sg.InputError, match=message):
        create_plan(**settings)


def test_the_target_people_needs_recordings(create_plan):
    with pytest.raises(sg.InputError, match="needs eye movements"):
        create_plan(people={}).list_people_files()


def test_the_neural_observer_runs_only_if_enabled(create_plan):
    pytest.importorskip("safetensors")
    for is_enabled in (False, True):
        people = PEOPLE | {"px_per_degree": 5}
        plan = create_plan(neural={"enabled": is_enabled}, people=people)
        assert ("neural" in plan.experiment.functions) == is_enabled
        assert any("neural" in path for path in plan.scoring.score_files) == is_enabled


def test_one_image_under_two_names_cannot_leak_between_folds(create_plan):
    shutil.copy(f"{IMAGE_DIRECTORY}/b.png", f"{IMAGE_DIRECTORY}/c.png")
    with pytest.raises(sg.InputError, match="are the same image"):
        create_plan()


def test_images_with_equal_names_get_distinct_figures(create_plan):
    for copy in ("b.png", "B.bmp"):
        shutil.copy(f"{IMAGE_DIRECTORY}/c.png", copy)
    examples = create_plan(
        images=["b.png", "./b.png", "B.bmp", f"{IMAGE_DIRECTORY}/b.png"]
    ).examples
    assert len({name.lower() for name in examples}) == 3


def test_the_config_file_shows_the_defaults():
    written = yaml.safe_load((ROOT / "config/config.yaml").read_text("utf-8"))["fixation"]
    assert written == Config.parse_mapping({}).fixation.model_dump(mode="json")
