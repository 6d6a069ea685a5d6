import dataclasses
import math
import re

import pytest

from stereogaze.plotting.tables import IS_REFERENCE, Column, Table

NAME = r"=<b>a_b</b> | 5% $\x{}"
COLUMNS = [Column("name", "Name"), Column("x", "X", ".2f")]


def test_special_characters_are_escaped_in_every_format():
    table = Table(NAME, COLUMNS, [{"name": NAME, "x": -0.126}, {"name": "[b]"}], NAME, {"k": "v"})
    assert table.to_csv() == f"name,x,k\n'{NAME},-0.126,v\n[b],,v\n"
    assert r"| =&lt;b>a_b&lt;/b> \| 5% \$\\x{} | -0.13 |" in table.to_markdown()
    assert (
        r"a\_b\textless{}/b\textgreater{} \textbar{} 5\% \$\textbackslash{}x\{\} & $-$0.13"
        in table.to_latex()
    )
    assert "{[}b{]} & " in table.to_latex()
    assert "<b>" not in table.to_html()
    assert table.to_html().count("&lt;b&gt;") == 4


def test_none_and_nan_are_empty_cells_but_zero_is_not():
    table = Table("Title", COLUMNS, [{"name": "a", "x": x} for x in (None, math.nan, 0)])
    assert table.to_csv() == "name,x\na,\na,\na,0\n"
    assert table.to_markdown().endswith("| a |  |\n| a |  |\n| a | 0.00 |\n")


@pytest.mark.parametrize(("best", "expected"), [("max", ["0.90", "0.90"]), ("min", ["0.10"])])
def test_best_displayed_values_are_bold_except_in_reference_rows(best, expected):
    rows = [{"x": x} for x in (0.1, 0.901, 0.899, math.nan)]
    rows += [{"x": x, IS_REFERENCE: True} for x in (0.0, 0.9, 1.0)]
    table = Table("", [Column("x", "X", ".2f", best)], rows)
    assert re.findall(r"\*\*([\d.]+)\*\*", table.to_markdown()) == expected
    assert re.findall(r"\\textbf\{(.*?)\}", table.to_latex()) == expected
    assert re.findall(r"<strong>(.*?)</strong>", table.to_html()) == expected


def test_value_without_a_competitor_is_not_bold():
    assert "textbf" not in Table("", [Column("x", "X", "d", "max")], [{"x": 1}]).to_latex()


def test_only_csv_keeps_empty_columns_zero_counts_and_raw_names():
    columns = [
        Column("name", "Name", get_display_name=str.upper),
        Column("empty", "Empty", ".1f"),
        Column("count", "Count", "d"),
        Column("error", "Error", ".0f"),
    ]
    table = Table("Title", columns, [{"name": "a", "count": 0, "error": 0}])
    assert table.to_csv() == "name,empty,count,error\na,,0,0\n"
    assert table.to_markdown().endswith("| Name | Error |\n| --- | ---: |\n| A | 0 |\n")


def test_intervals_and_margins_share_a_cell():
    columns = [
        Column("x", "X", ".1f"),
        Column("margin", "±", ".1f"),
        Column("low", "95% CI of Y", "d", upper_key="high"),
    ]
    table = Table("Title", columns, [{"x": 1, "margin": 0.5, "low": 2, "high": 3}, {"x": 2}])
    assert table.to_csv() == "x,margin,low,high\n1,0.5,2,3\n2,,,\n"
    assert "| X ± 95% CI | 95% CI of Y |" in table.to_markdown()
    assert table.to_markdown().endswith("| 1.0 ± 0.5 | \\[2, 3\\] |\n| 2.0 |  |\n")


def test_only_a_table_wider_than_a_column_spans_the_page():
    table = Table("Table 1. Title", COLUMNS, [{"name": "a", "x": 1}])
    wide_table = dataclasses.replace(table, columns=COLUMNS * 10)
    assert r"\begin{table}" in table.to_latex() and "Table 1" not in table.to_latex()
    assert r"\begin{table*}" in wide_table.to_latex()


def test_labels_distinguish_tables_of_one_name(tmp_path):
    for stem, label in (("raters", "raters"), ("test_sets/a/raters", "test_sets-a-raters")):
        Table("Raters", COLUMNS, [{"name": "a"}]).write(tmp_path / "tables" / stem)
        assert rf"\label{{tab:{label}}}" in (tmp_path / f"tables/{stem}.tex").read_text()
