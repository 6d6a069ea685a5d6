"""The manual's commands, examples and links, and the examples of the released manual.

Blocks marked `console` install software, or need a cluster or third-party data; `tests/system`
covers those that it can. `tests/workflow/test_own_data.py` runs the Python of `WORKFLOW_PAGES`.

`tests/released` holds verbatim examples of the manual at commit b3b7bd0, and the expected values
below are that commit's results. The tolerances allow for another processor's rounding.
"""

import re
import runpy
import shutil
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import yaml
from oracles.scenes import render_box_pair
from PIL import Image
from running import ROOT, create_environment, run_snakemake
from skimage import data
from small_study import write_small_study

from stereogaze.study.config import Config

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WORKFLOW_PAGES = ("clusters.md", "own-methods.md")
RELEASED_DIRECTORY = ROOT / "tests/released"

MOTORCYCLE_FEATURES = {
    "disparity_positive_mean": 0.0,
    "disparity_negative_mean": -34.42763,
    "disparity_low_mean": -56.85587,
    "disparity_high_mean": -9.088006,
    "um_log_mean": -3.222328,
    "um_log_std": 1.595818,
    "um_skewness": 2.752388,
    "um_kurtosis": 10.17977,
    "nss_mean": -0.01180991,
    "nss_shape": 1.442527,
    "nss_std": 0.4381242,
    "nss_skewness": 0.08007704,
    "nss_kurtosis": 3.858874,
    "nss_fit_error": 0.001040511,
}
MOTORCYCLE_RELIABLE_FEATURES = {
    "reliable_p02_deg": -2.636739,
    "reliable_p10_deg": -2.483619,
    "reliable_p25_deg": -2.295807,
    "reliable_p50_deg": -1.923003,
    "reliable_p75_deg": -0.9226792,
    "reliable_p90_deg": -0.5900912,
    "reliable_p98_deg": -0.4165485,
    "reliable_too_near_share": 0.3955183,
    "reliable_too_far_share": 0.0,
}
MOTORCYCLE_SCANPATH = [
    [216, 456, 536, 152, 616, 344, 328, 200, 424, 472, 568, 152],
    [296, 104, 280, 184, 136, 88, 344, 312, 280, 104, 312, 184],
]
ASTRONAUT_SCANPATH = [
    [184, 152, 408, 296, 248, 424, 248, 232, 408, 168, 152, 408],
    [392, 200, 248, 376, 88, 104, 456, 280, 360, 392, 200, 248],
]


def extract_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


def parametrize_pages(language, exclude=()):
    pages = [page for page in PAGES if extract_blocks(page, language) and page.name not in exclude]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def read_page_source(name):
    return "".join(extract_blocks(ROOT / "docs" / name, "python"))


def read_released_source(name):
    return (RELEASED_DIRECTORY / name).read_text("utf-8")


def execute_example(source):
    """Run `source` with warnings as errors, and return its global variables."""
    namespace = {}
    with warnings.catch_warnings(action="error"):
        exec(source, namespace)
    return namespace


def assert_statistics(array, shape, mean, standard_deviation):
    assert array.shape == shape
    statistics = array.mean(dtype=float), array.std(dtype=float)
    assert statistics == pytest.approx((mean, standard_deviation), rel=1e-3)


def assert_density(density, shape, peak_index, peak_value):
    assert (density.shape, density.argmax()) == (shape, peak_index)
    assert (density.sum(), density.max()) == pytest.approx((1, peak_value), rel=1e-3)


@pytest.fixture
def example_directory(tmp_path, monkeypatch):
    """Change to a directory with a small study and the files that the manual names."""
    left, right = render_box_pair(240, 320)[:2]
    images = {"a.jpg": left, "b.jpg": right, "photo.jpg": left}
    for name, image in (images | {"card.jpg": np.hstack([right, left])}).items():
        Image.fromarray(image).save(tmp_path / name, quality=95)
    for name in ("holiday", "config", "results/discomfort/models"):
        (tmp_path / name).mkdir(parents=True)
    extra_frames = [Image.fromarray(right)]
    Image.fromarray(left).save(tmp_path / "pond.mpo", save_all=True, append_images=extra_frames)
    shutil.copy(tmp_path / "pond.mpo", tmp_path / "holiday")
    model_path = tmp_path / "results/discomfort/models/sgm.reliable.json"
    shutil.copy(ROOT / "tests/prediction/model-version-1.json", model_path)

    config = write_small_study(tmp_path)[1]
    experiment = {"images": ["a.jpg", "b.jpg"], "qualities": [5], "codecs": ["jpeg"], "paths": 2}
    config["fixation"] = {"images": ["photo.jpg"], "distraction": experiment}
    (tmp_path / "config/config.yaml").write_text(yaml.safe_dump(config))
    (tmp_path / "quick.yaml").write_text(extract_blocks(ROOT / "docs/configuration.md", "yaml")[0])
    (tmp_path / "Snakefile").write_text(f"include: {str(ROOT / 'Snakefile')!r}\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run_command(*command):
    process = subprocess.run(command, env=create_environment(), capture_output=True, text=True)
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr[-3000:]
    assert "Traceback" not in process.stderr


@pytest.mark.workflow
@parametrize_pages("sh")
def test_shell_examples_run(page, example_directory):
    run_command("bash", "-euxc", "".join(extract_blocks(page, "sh")))


@parametrize_pages("python", exclude=WORKFLOW_PAGES)
def test_python_examples_run_in_a_new_interpreter(page, example_directory):
    run_command(sys.executable, "-W", "error", "-c", "".join(extract_blocks(page, "python")))


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (read_page_source("library.md"), "disparity reliable scanpath density next_density image"),
        (read_released_source("library.py"), "d robust path anywhere next_one picture"),
    ],
    ids=["current", "released"],
)
def test_library_example_values(source, names, example_directory, capsys):
    namespace = execute_example(source)
    disparity, reliable, scanpath, density, next_density, image = map(namespace.get, names.split())

    *metric_lines, _, model_line = capsys.readouterr().out.splitlines()
    metrics = {name: float(value) for name, value in map(str.split, metric_lines)}
    expected_metrics = {"srocc": 0.939985, "lcc": 0.950307, "rmse": 0.215976}
    assert metrics == pytest.approx(expected_metrics, abs=1e-3)
    assert model_line == (
        "dsad: disparity The scores are model-labelled: a formula gave them, not people."
    )
    assert disparity.dtype == np.float32
    assert_statistics(disparity, (500, 741), -34.427628, 16.080752)
    assert_statistics(namespace["angles"], (500, 741), -2.274155, 1.061356)
    assert namespace["features"] == pytest.approx(MOTORCYCLE_FEATURES, rel=1e-3)
    assert reliable == pytest.approx(MOTORCYCLE_RELIABLE_FEATURES, rel=1e-3)
    assert scanpath.T.tolist() == MOTORCYCLE_SCANPATH
    assert_statistics(namespace["quality"], (31, 46), 19.662215, 12.244322)
    assert_density(density, (46, 68), 1374, 0.00330685)
    assert_density(next_density, (46, 68), 1749, 0.01946364)
    assert_statistics(namespace["left"], (240, 320, 3), 128.243989, 38.509476)
    assert_statistics(namespace["right"], (240, 320, 3), 128.570182, 38.477457)
    assert_statistics(image, (240, 320, 3), 128.256641, 38.266406)


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (read_page_source("fixations.md"), "scanpath scores density next_density"),
        (read_released_source("fixations.py"), "path scores everywhere following"),
    ],
    ids=["current", "released"],
)
def test_fixation_example_values(source, names):
    scanpath, scores, density, next_density = map(execute_example(source).get, names.split())
    assert scanpath.T.tolist() == ASTRONAUT_SCANPATH
    assert_statistics(scores, (32, 32), 23.029721, 18.443087)
    assert_density(density, (56, 56), 809, 0.01304202)
    assert_density(next_density, (56, 56), 752, 0.03619467)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (read_page_source("methods-matchers.md"), "disparity"),
        (read_released_source("methods_matchers.py"), "d"),
    ],
    ids=["current", "released"],
)
def test_matcher_example_values(source, name):
    assert_statistics(execute_example(source)[name], (500, 741), -31.678969, 24.840920)


@pytest.mark.parametrize(
    ("source", "feature_name"),
    [
        (read_page_source("own-methods.md"), "fraction"),
        (read_released_source("my_methods.py"), "share"),
    ],
    ids=["current", "released"],
)
def test_custom_method_example_values(source, feature_name):
    namespace = execute_example(source)
    left, right, _ = data.stereo_motorcycle()
    disparity = namespace["smooth_sad"](left, right, (-70, 0), size=9)
    assert_statistics(disparity, (500, 741), -33.696335, 16.877913)
    features = namespace["depth_edges"](left, right, disparity, step=2)
    assert features == pytest.approx({feature_name: 0.03583514})


@pytest.mark.workflow
def test_released_module_example_runs_released_custom_methods(tmp_path):
    rows, config = write_small_study(tmp_path)
    for section, values in yaml.safe_load(read_released_source("my_methods.yaml")).items():
        config[section] |= values
    config["disparity"]["algorithms"] = ["smooth"]
    del config["disparity"]["custom"]["theirs"]
    config["batch_size"] = len(rows)
    shutil.copy(RELEASED_DIRECTORY / "my_methods.py", tmp_path)
    shutil.copy(RELEASED_DIRECTORY / "module.smk", tmp_path / "Snakefile")
    run_snakemake(tmp_path, {"stereogaze": config}, root=tmp_path)

    output_directory = tmp_path / "results/discomfort"
    assert "smooth" in (output_directory / "tables/table1_disparity.csv").read_text()
    features = pd.read_parquet(output_directory / "features/smooth.parquet").set_index("id")
    methods = runpy.run_path(tmp_path / "my_methods.py")
    left, right = (np.asarray(Image.open(tmp_path / path)) for path in rows[0][2:4])
    disparity = methods["smooth_sad"](left, right, (-12, 10), size=9)
    expected_mean = disparity[disparity <= 0].mean(dtype=float)
    assert features.loc[rows[0][0], "disparity_negative_mean"] == pytest.approx(expected_mean)


@parametrize_pages("yaml")
def test_configuration_examples_are_valid(page):
    for block in extract_blocks(page, "yaml"):
        assert Config.parse_mapping(yaml.safe_load(block)) != Config.parse_mapping({})


def test_rule_graphs_name_existing_rules():
    rule_sources = "".join(path.read_text("utf-8") for path in ROOT.glob("workflow/rules/*.smk"))
    pattern = r'^\s*(?:rule |use rule \w+ as |name:\s*f")(\w+?)(?::| with:|_\{)'
    rule_names = set(re.findall(pattern, rule_sources, re.M))
    graphs = "".join(extract_blocks(ROOT / "docs/architecture.md", "mermaid"))
    assert set(re.findall(r"\w+", graphs)) - rule_names == {"flowchart", "LR"}


@pytest.mark.parametrize(
    "page", [*PAGES, *ROOT.glob("[!.]*/README.md")], ids=lambda page: page.name
)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
