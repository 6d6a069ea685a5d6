import csv
import io
import re

import pytest
from study_results import DEFAULT_MODELS, create_planned_tables, create_results

from stereogaze.study.discomfort.records import ModelKey

RESULTS = create_results()
TABLES = create_planned_tables(RESULTS)


@pytest.mark.parametrize("stem", TABLES)
def test_quality_is_never_presented_as_comfort(stem):
    table = TABLES[stem]
    assert "comfort" not in table.title.replace("not comfort", "")
    assert "rated quality" in table.title or stem == "table2_matchers"
    assert "image quality, not comfort; lower is better" in table.to_latex()
    assert {row["rated"] for row in csv.DictReader(io.StringIO(table.to_csv()))} == {"quality"}


@pytest.mark.parametrize("stem", TABLES)
def test_latex_has_a_label_but_no_table_number_or_zero_count(stem):
    latex = TABLES[stem].to_latex(stem)
    assert latex.count(r"\label{") == 1
    assert not re.search(r"Table \d|Constant", latex)


def test_best_model_is_bold_and_the_ceilings_are_not():
    models = [m for m in RESULTS.models if m.feature_set == "disparity" and m.algorithm != "truth"]
    best = max(models, key=lambda model: model.srocc_mean)
    markdown = TABLES["table1_disparity"].to_markdown()
    assert f"| {best.algorithm.upper()} | Disparity | **{best.srocc_mean:.4f}** |" in markdown
    assert "| True disparity | Disparity | 0.9500 |" in markdown
    assert "| Raters | Ceiling | 0.9900 |" in markdown


def test_f_tests_show_the_papers_models_and_the_csv_file_all():
    table = TABLES["table7_f_test"]
    complete_rows = {row["model"]: row for row in csv.DictReader(io.StringIO(table.to_csv()))}
    assert (len(table.rows), len(complete_rows)) == (3 * 4 + 5, len(DEFAULT_MODELS))
    names = [row["model"] for row in table.rows]
    for row in table.rows:
        assert [row[name] for name in names] == [complete_rows[row["model"]][n] for n in names]


@pytest.mark.parametrize(
    ("feature_sets", "expected"),
    [
        (["reliable"], "table2 table3 table8"),
        (["um"], "table2 table6 table8"),
        (["reliable", "gaze"], "table2 table3 table7 table8"),
        (["disparity", "um"], "table1 table2 table3 table6 table7 table8 table9"),
    ],
)
def test_only_tables_with_rows_are_planned(feature_sets, expected):
    tables = create_planned_tables(create_results([ModelKey("sgm", s) for s in feature_sets]))
    assert [stem[:6] for stem in tables] == ["claims", *expected.split()]
    assert all(table.rows for table in tables.values())
