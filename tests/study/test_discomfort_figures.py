import dataclasses
import re
import zlib

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from study_results import QUALITY_LABELS, create_results

from stereogaze.datasets.labels import Labels
from stereogaze.plotting.page import COLUMN_WIDTH_IN, PAGE_WIDTH_IN
from stereogaze.plotting.style import FigureStyle
from stereogaze.study.discomfort import map_figures, result_figures
from stereogaze.study.discomfort.display_names import get_figure_footer
from stereogaze.study.discomfort.records import ModelKey

RESULTS = create_results()


def create_example(seed):
    rng = np.random.default_rng(seed)
    view = rng.integers(0, 256, (24, 32), np.uint8)
    maps = {name: rng.normal(0, 2, view.shape).astype(np.float32) for name in ("dsad", "mine")}
    truth = np.where(view > 20, maps["dsad"], np.nan)
    return map_figures.ExamplePair(
        f"_pair $x$ {seed}", view, dict.fromkeys(maps, view), maps, truth
    )


PAIRS = [create_example(0), create_example(1)]
FIGURES = {
    1: (map_figures.draw_maps, PAIRS),
    2: (map_figures.draw_disparity_histograms, PAIRS),
    3: (map_figures.draw_uncertainty, PAIRS[0]),
    4: (map_figures.draw_normalized_disparity, PAIRS),
    5: (result_figures.draw_predictions, RESULTS, result_figures.select_models(RESULTS, [])),
    6: (result_figures.draw_srocc_against_time, RESULTS),
    "one pair": (map_figures.draw_maps, PAIRS[:1]),
    "six pairs": (map_figures.draw_maps, PAIRS * 3),
    "one model": (result_figures.draw_predictions, RESULTS, RESULTS.models[:1]),
}


@pytest.fixture
def capture_figure(monkeypatch, tmp_path):
    """Return a function that calls a drawing function and returns its unrendered figure."""
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))

    def call_function(draw, *arguments, footer=""):
        draw(*arguments, FigureStyle(footer=footer), tmp_path / "figure.png")
        return figures[-1]

    return call_function


def join_text(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize("width_in", [COLUMN_WIDTH_IN, PAGE_WIDTH_IN])
@pytest.mark.parametrize("name", FIGURES)
def test_figure_has_its_width_and_no_small_or_clipped_text(tmp_path, name, width_in):
    draw, *arguments = FIGURES[name]
    style = FigureStyle(width_in, Labels("model").note)
    draw(*arguments, style, tmp_path / "figure.png", tmp_path / "figure.pdf")
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(72 * width_in)
    content = zlib.decompressobj().decompress(pdf.partition(b"stream\n")[2])
    assert min(map(float, re.findall(rb"([\d.]+)\s+Tf", content))) >= 7
    pixels = np.asarray(Image.open(tmp_path / "figure.png").convert("L"))
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255


def test_only_model_labelled_figures_have_a_footer(capture_figure):
    assert get_figure_footer(QUALITY_LABELS) == ""
    figure = capture_figure(*FIGURES[2], footer=get_figure_footer(Labels("model")))
    assert "model-labelled" in figure.get_supxlabel()


@pytest.mark.parametrize("truth_count", [0, 1, 2])
def test_maps_have_a_row_for_any_true_disparity(capture_figure, truth_count):
    pairs = PAIRS[:truth_count] + [dataclasses.replace(p, truth=None) for p in PAIRS[truth_count:]]
    figure = capture_figure(map_figures.draw_maps, pairs)
    images = [*axes.images for axes in figure.axes]
    assert ("True disparity" in join_text(figure)) == (truth_count > 0)
    assert len(images) == 2 * 3 + truth_count
    assert sum(image.colorbar is not None for image in images) == 2


def test_predictions_show_the_tables_srocc_of_the_chosen_models(capture_figure):
    keys = [ModelKey("sgm", "gaze"), ModelKey("dflow", "park")]
    models = result_figures.select_models(RESULTS, keys)
    figure = capture_figure(result_figures.draw_predictions, RESULTS, models)
    for axes, key in zip(figure.axes, keys, strict=True):
        assert axes.get_title().endswith(f"{RESULTS.find_model(*key).srocc_mean:.4f}")
    assert "Predicted quality" in join_text(figure) and "comfort" not in join_text(figure)


def test_default_models_include_the_best_estimate():
    models = result_figures.select_models(RESULTS, [])
    best_srocc = max(m.srocc_mean for m in RESULTS.models if m.algorithm != "truth")
    assert len(models) == 4 and models[2].srocc_mean == best_srocc


def test_each_srocc_has_its_interval(capture_figure):
    results = create_results([ModelKey("dsad", "disparity"), ModelKey("dsad", "reliable")])
    figure = capture_figure(result_figures.draw_srocc_against_time, results)
    intervals = [lines.get_segments()[0][:, 1].tolist() for lines in figure.axes[0].collections]
    assert intervals == [[model.srocc_low, model.srocc_high] for model in results.models]
    assert "Raters' ceiling" in join_text(figure) and "rated quality" in join_text(figure)
