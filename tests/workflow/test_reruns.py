"""After each change only what depends on it reruns, and the results are those of a clean run."""

import copy
import os
import shutil
import time

import pytest
from running import ROOT, count_rule_jobs, run_snakemake
from small_study import (
    add_pair,
    assert_same_results,
    read_results,
    write_manifest,
    write_small_study,
)

from stereogaze.study.pipeline.ledger import OutputLedger

pytestmark = pytest.mark.workflow

IMAGE_STAGES = {"inspect_pairs", "match", "features", "accuracy"}


class Study:
    """A working directory with its own copy of the project, whose code a test may edit."""

    def __init__(self, directory, root, rows, config):
        self.directory, self.root, self.rows, self.config = directory, root, rows, config
        self.options = {"root": root, "PYTHONPATH": str(root / "src")}

    def run(self, *args, fails=False):
        arguments = self.directory, self.config, "discomfort", *args
        self.output = run_snakemake(*arguments, fails=fails, **self.options)
        return count_rule_jobs(self.output)

    def assert_equals_clean_run(self):
        shutil.rmtree(self.directory / "clean", ignore_errors=True)
        self.run("--config", "results=clean")
        assert_same_results(read_results(self.directory), read_results(self.directory, "clean"))

    def edit_source(self, module, old, new):
        path = self.root / "src/stereogaze" / module
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))


@pytest.fixture(scope="module")
def finished_study(tmp_path_factory):
    directory, root = tmp_path_factory.mktemp("study"), tmp_path_factory.mktemp("project")
    for name in ("src", "workflow", "scripts", "envs", "config", "profiles"):
        shutil.copytree(ROOT / name, root / name)
    shutil.copy(ROOT / "Snakefile", root)
    study = Study(directory, root, *write_small_study(directory))
    assert study.run()["match"] == 2
    return study


@pytest.fixture
def study(finished_study, tmp_path):
    """A private copy of the finished study and its project, so that tests run in any order."""
    sources = {"study": finished_study.directory, "project": finished_study.root}
    directories = [shutil.copytree(source, tmp_path / name) for name, source in sources.items()]
    return Study(*directories, *copy.deepcopy((finished_study.rows, finished_study.config)))


def test_touching_files_or_reordering_rows_reruns_nothing(study):
    os.utime(study.directory / study.rows[0][2])
    write_manifest(study.directory, study.rows[::-1])
    assert not study.run()
    assert "Nothing to be done" in study.output


def test_a_matcher_is_added_and_removed(study):
    before = read_results(study.directory)
    user_file = study.directory / "results/discomfort/tables/table4_mine.tex"
    study.config["disparity"]["algorithms"] = ["dsad", "dflow"]
    study.config["features"]["prior_models"] = ["choi"]
    job_counts = study.run()
    assert (job_counts["match"], job_counts["evaluate"], job_counts["inspect_pairs"]) == (2, 3, 0)
    assert "algorithm=dsad" not in study.output
    assert b"after Choi 2010" in read_results(study.directory)["tables/table5_dflow.md"]

    study.config["disparity"]["search_range"] = [-14, 10]
    study.run("--dry-run")
    assert "algorithm=dsad" in study.output
    assert "algorithm=dflow" not in study.output
    study.config["disparity"] = {"algorithms": ["dsad"], "search_range": [-12, 10]}
    user_file.write_text("my own file")
    assert not study.run().keys() & {*IMAGE_STAGES, "evaluate"}
    assert user_file.read_text() == "my own file"
    user_file.unlink()
    assert_same_results(read_results(study.directory), before)


def test_scores_and_splits_rerun_evaluation_onward(study):
    before = read_results(study.directory)["performance.csv"]
    study.rows[3][4] = 1.25
    write_manifest(study.directory, study.rows)
    job_counts = study.run()
    assert job_counts["evaluate"] == 2
    assert not job_counts.keys() & IMAGE_STAGES
    assert read_results(study.directory)["performance.csv"] != before
    study.config["evaluation"]["splits"] = 15
    assert study.run().keys() == job_counts.keys() - {"write_scores"}
    study.assert_equals_clean_run()


def test_an_older_image_and_a_new_pair_rerun_their_batches(study):
    before = read_results(study.directory)["features/dsad.parquet"]
    for file in add_pair(study.directory, "", "", 12, 4)[2:4]:
        os.utime(study.directory / file, (1e9, 1e9))
    job_counts = study.run()
    assert (
        job_counts["inspect_pairs"],
        job_counts["match"],
        job_counts["features"],
        job_counts["accuracy"],
    ) == (1, 1, 1, 0)
    assert read_results(study.directory)["features/dsad.parquet"] != before

    study.rows.insert(5, add_pair(study.directory, "a99", "new scene", 99, -3))
    write_manifest(study.directory, study.rows)
    assert study.run()["match"] == 1
    study.assert_equals_clean_run()


def test_the_range_and_a_matchers_code_rerun_that_matcher(study):
    study.edit_source("disparity/matchers/dssim.py", '"""', '"""Edited. ')
    assert not study.run("--dry-run")
    before = read_results(study.directory)["features/dsad.parquet"]
    study.config["disparity"]["search_range"] = [-20, 20]
    job_counts = study.run()
    assert (job_counts["match"], job_counts["inspect_pairs"], job_counts["accuracy"]) == (2, 0, 0)
    wider = read_results(study.directory)["features/dsad.parquet"]
    assert wider != before

    study.edit_source("disparity/matchers/dsad.py", "window: int = 7", "window: int = 3")
    job_counts = study.run()
    assert (job_counts["match"], job_counts["inspect_pairs"], job_counts["accuracy"]) == (2, 0, 1)
    assert read_results(study.directory)["features/dsad.parquet"] != wider
    study.assert_equals_clean_run()


def test_plotting_code_reruns_figures_alone(study):
    before = read_results(study.directory)
    study.edit_source("plotting/style.py", '"#0072B2"', '"#112233"')
    assert study.run().keys() == {
        "plot_disparity_maps",
        "plot_feature_distributions",
        "plot_predictions",
        "plot_srocc_against_time",
    }
    changed = {name for name, now in read_results(study.directory).items() if now != before[name]}
    assert "figures/figure5_predictions.png" in changed
    assert all(name.startswith("figures/") for name in changed)


def test_a_deleted_result_is_made_again(study):
    before = read_results(study.directory)
    (study.directory / "results/discomfort/tables/claims.tex").unlink()
    assert study.run().keys() == {"write_discomfort_tables"}
    assert_same_results(read_results(study.directory), before)


@pytest.mark.parametrize("options", [("--rerun-triggers", "mtime"), ()])
def test_changed_scores_are_found_without_snakemakes_metadata(study, options):
    if not options:
        shutil.rmtree(study.directory / ".snakemake/metadata")
    assert not study.run(*options)
    assert "dsad     disparity+um+nss" in study.output
    study.rows[3][4] = 1.25
    write_manifest(study.directory, study.rows)
    job_counts = study.run("--dry-run", *options)
    assert (job_counts["evaluate"], job_counts["match"]) == (2, 0)
    study.run("--report", "report.html", *options, fails=True)
    assert "are not current" in study.output


def test_a_partial_run_removes_the_provenance_record(study):
    study.config["evaluation"]["splits"] = 15
    study.run("--until", "evaluate", "--quiet")
    assert not (study.directory / "results/discomfort/provenance.json").exists()
    assert "SROCC" not in study.output
    end_time = time.time()
    for path in study.directory.glob("results/**/*"):
        os.utime(path, (end_time, end_time))  # a copy may lose the order of the time stamps
    assert study.run("--dry-run").keys() & {"evaluate", "summarize_models"} == {"summarize_models"}


def test_an_edited_result_is_neither_replaced_nor_reported(study):
    path = study.directory / "results/discomfort/predictions.csv"
    path.write_text("my own predictions")
    study.config["evaluation"]["splits"] = 15
    assert not study.run(fails=True)
    assert "another directory:\n  results/discomfort/predictions.csv\n" in study.output
    assert path.read_text() == "my own predictions"


def test_a_cluster_job_stops_if_its_plan_is_not_the_submitted_one(study):
    study.config["evaluation"]["splits"] = 15
    path = "results/discomfort/work/evaluation/dsad/disparity.json"
    ledger = OutputLedger(str(study.directory / "results"))
    ledger.claim_files([str(study.directory / path)], "the fingerprint with 12 splits")
    job = path, "--mode", "remote", "--force", "--dry-run"
    output = run_snakemake(study.directory, study.config, *job, fails=True, **study.options)
    assert "of rule evaluate changed during the run" in output
