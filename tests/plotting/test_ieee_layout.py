"""Tables compile in IEEEtran, within the margins and without small text."""

import re

import numpy as np
import pytest
from latex_paper import check_ieee_layout
from study_results import create_planned_tables, create_results

from stereogaze.fixation.metrics.names import METRICS
from stereogaze.fixation.metrics.records import TrialScores
from stereogaze.plotting.tables import Column, Table
from stereogaze.study.discomfort.cross_dataset_records import (
    CrossDatasetPerformance,
    CrossDatasetSummary,
)
from stereogaze.study.discomfort.cross_dataset_table import create_cross_dataset_table
from stereogaze.study.discomfort.rater_records import RaterResult, RaterSummary
from stereogaze.study.discomfort.rater_table import create_rater_table
from stereogaze.study.fixation.comparisons import compare_models, create_comparisons_table
from stereogaze.study.fixation.model_names import BUILT_IN_MODELS
from stereogaze.study.fixation.records import HumanScores
from stereogaze.study.fixation.score_tables import create_scanpaths_table, create_scores_table


def compile_tables(directory, tables, mode):
    for stem, table in tables.items():
        table.write(directory / stem)
    return check_ieee_layout(directory, [directory / f"{stem}.tex" for stem in tables], mode)


@pytest.mark.parametrize("mode", ["journal", "conference"])
def test_tables_of_the_default_study_fit(tmp_path, mode):
    tables = create_planned_tables(create_results())
    assert compile_tables(tmp_path, tables, mode).count("TABLE") >= len(tables) == 12


def test_long_and_wide_tables_continue_without_losing_a_cell(tmp_path):
    columns = [Column("name", "Name"), *(Column(f"x{i}", f"Measure {i}", "d") for i in range(25))]
    rows = [
        {"name": f"row {row}", **{f"x{i}": 100_000 + 25 * row + i for i in range(25)}}
        for row in range(100)
    ]
    text = compile_tables(tmp_path, {"large": Table("Large", columns, rows, "Note.")}, "conference")
    assert sorted(map(int, re.findall(r"\d{6}", text))) == list(range(100_000, 102_500))
    assert "(continued)" in text


def test_long_names_and_special_characters_fit(tmp_path):
    names = [
        "W" * 120,
        "a long sentence " * 30,
        r"\input{x} & 5% $_^~#|<>`'",
        "[a]",
        "*",
        "Zoë Łukasz Đorđe þ ą 評価者 Ж 😀 μ ° \x01",
        "".join(map(chr, range(0xA1, 0x180))),
    ]
    columns = [Column("name", "Name"), Column("name", "Again"), Column("x", "X", "+.1f", "min")]
    rows = [{"name": name, "x": -index} for index, name in enumerate(names * 4)]
    table = Table(names[2], columns, rows, " ".join(names))
    text = compile_tables(tmp_path, {"names": table}, "conference")
    assert "(U+8A55)" in text and "input" in text


def test_tables_of_the_fixation_study_fit(tmp_path):
    rng, models = np.random.default_rng(0), [*BUILT_IN_MODELS, "fitted_history"]
    rows = [
        TrialScores(model=model, trial_index=index, **{key: rng.normal() for key in METRICS})
        for model in models
        for index in range(3)
    ]
    lengths = dict.fromkeys(models, 10.0)
    scores = HumanScores(
        image_names=["a", "b", "c"],
        fixation_count=100,
        dropped_counts={},
        fold_count=2,
        rows=rows,
        saccade_median_deg=lengths,
        saccade_distance_deg=lengths,
        saccade_histograms={},
        bin_edges_deg=[],
    )
    tables = {
        "people": create_scores_table(scores, {}),
        "scanpaths": create_scanpaths_table(scores),
        "comparisons": create_comparisons_table(list(compare_models(scores)), models),
    }
    assert "Spectral residual" in compile_tables(tmp_path, tables, "conference")


def test_tables_of_raters_and_test_sets_fit(tmp_path):
    results = create_results()
    reason = "the correlation with the mean ratings is below the threshold"
    raters = RaterSummary(
        [RaterResult(f"rater {i}", 100, 0.8, 0.8, i == 0, reason * (i == 0)) for i in range(24)],
        threshold=0.7,
        alpha=0.05,
        agreement=results.summary.rater_agreement,
        ignored_ids=[],
    )
    models = [CrossDatasetPerformance(*model.key, *[-0.5] * 6, 3) for model in results.models]
    labels = results.summary.labels
    summary = CrossDatasetSummary("phase_2", labels, labels, 80, 16, 40, 8, [("a", "b")], models)
    tables = {
        "raters": create_rater_table(raters, labels),
        "table10": create_cross_dataset_table(summary, raters, conditions_note=""),
    }
    text = compile_tables(tmp_path, tables, "conference")
    assert "Ceiling" in text and "dropped" in text
