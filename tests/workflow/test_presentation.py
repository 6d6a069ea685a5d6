"""What a finished run shows in the terminal and in the report."""

import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from running import create_command, run_stereogaze
from small_study import write_manifest, write_small_study

pytestmark = pytest.mark.workflow

MARKUP_ID = "A{x}</script><script>document.title='changed'</script>"


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    """The study's directory with its report, and the terminal output of its run."""
    directory = tmp_path_factory.mktemp("study")
    rows, config = write_small_study(directory)
    rows[1][0] = MARKUP_ID
    for row in rows:
        row[2:4] = (str(directory / name) for name in row[2:4])
    write_manifest(directory, rows)
    create_command(directory, config)
    output = run_stereogaze(directory, "discomfort", "--cores", "2")
    run_stereogaze(directory, "--report", "report.html")
    return directory, output


def test_a_run_prints_progress_and_the_published_numbers(finished_run):
    directory, output = finished_run
    lines = output.splitlines()
    assert len(lines) < 30
    assert re.search(r"^(\d+) of \1 jobs done$", output, re.MULTILINE)
    assert "predicting comfort, model-labelled" in output
    for model in pd.read_csv(directory / "results/discomfort/performance.csv").itertuples():
        expected = [model.algorithm, model.feature_set, f"{model.srocc_mean:.3f}"]
        assert expected in [line.split()[:3] for line in lines]
    assert lines[-1] == "Results: results/discomfort"
    assert "rule match:" in min(directory.glob(".snakemake/log/*")).read_text()


def test_the_report_holds_no_markup_or_path_of_the_users(finished_run):
    directory, _ = finished_run
    page = (directory / "report.html").read_text()
    assert r"\u003c/script>\u003cscript>document.title" in page
    assert "<script>document.title" not in page
    assert str(directory) not in page
    assert "data:image/png" not in page.partition('<script id="results">')[2].split("</script>")[0]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_report_opens_on_the_findings_in_a_browser(finished_run, tmp_path):
    options = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *["--no-sandbox"] * (os.geteuid() == 0),
        *(f"--user-data-dir={tmp_path}", "--virtual-time-budget=5000", "--dump-dom"),
    ]
    uri = (finished_run[0] / "report.html").as_uri()
    page = subprocess.run(
        ["chromium", *options, uri], capture_output=True, text=True, check=True, timeout=300
    ).stdout
    rendered = page.partition('<div id="app">')[2].partition("<script>")[0]
    assert "<title>Snakemake Report</title>" in page
    parts = "<th>SROCC</th>", '<img src="data:image/webp', "<th>Claim</th>", 'id="rulegraph"'
    positions = [rendered.index(part) for part in parts]
    assert positions == sorted(positions)
