import json
import os
import shutil
from pathlib import Path

import pytest

from stereogaze.core.errors import InputError
from stereogaze.io.atomic import write_text
from stereogaze.study.pipeline.ledger import OutputLedger
from stereogaze.study.pipeline.outputs import StudyOutputs, check_ownership, remove_stale_outputs
from stereogaze.study.pipeline.upgrade import adopt_released_results, back_up_files

STUDY = "results/discomfort"
TABLE = f"{STUDY}/tables/claims.tex"


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("results/.state")
    return OutputLedger("results")


def write_files(*names):
    paths = [f"{STUDY}/{name}" for name in names]
    for path in paths:
        write_text(path, path)
    return paths


def list_files():
    return {str(path.relative_to(STUDY)) for path in Path(STUDY).rglob("*") if path.is_file()}


def test_a_file_is_foreign_unless_it_has_the_recorded_content(ledger):
    assert not ledger.is_foreign(TABLE)
    write_text(TABLE, "one")
    with pytest.raises(InputError, match=TABLE):
        check_ownership(ledger, [TABLE])
    ledger.confirm_files([TABLE], "job")
    shutil.copytree("results", "copy", copy_function=shutil.copy)
    copied_path = TABLE.replace("results", "copy")
    assert not OutputLedger("copy").is_foreign(copied_path)
    assert OutputLedger("copy").is_current(copied_path, "job")
    assert not ledger.is_current(TABLE, "other job")
    write_text(TABLE, "two")
    os.utime(TABLE, (1e9, 1e9))
    assert ledger.is_foreign(TABLE)


def test_a_killed_jobs_file_is_owned_but_not_current(ledger):
    ledger.claim_files([TABLE], "job")
    write_text(TABLE, "one")
    with ledger.path.open("a") as file:
        file.write('\n["discomfort/tables/cl')
    OutputLedger("results").confirm_files(write_files("performance.csv"), "job")
    reloaded = OutputLedger("results")
    assert not reloaded.is_foreign(TABLE)
    assert not reloaded.is_current(TABLE, "job")
    assert reloaded.is_current(f"{STUDY}/performance.csv", "job")


def test_a_failed_job_does_not_own_a_later_file(ledger):
    ledger.claim_files([TABLE], "job")
    ledger.release_claims()
    ledger.save()
    write_text(TABLE, "mine")
    assert OutputLedger("results").is_foreign(TABLE)


def test_only_recorded_unedited_and_unused_files_are_removed(ledger):
    kept = "planned.csv", "edited.csv", "builtin/input.png", "work/maps/removed/batch-1.arrow"
    paths = write_files(*kept, "stale.csv", "work/maps/dsad/batch-2.arrow")
    ledger.confirm_files(paths, "job")
    write_text(paths[1], "edited")
    user_names = "builtin/my_ratings.csv", "work/maps/batch-notes.txt"
    write_files(*user_names)
    study = StudyOutputs(STUDY, paths[:1], "", ["batch-1"])
    remove_stale_outputs(ledger, study, paths[:1], [os.path.abspath(paths[2])])
    assert list_files() == {*kept, *user_names}


def test_released_results_are_adopted_without_the_users_files(ledger):
    listed_names = ["performance.csv", "tables/claims.tex"]
    own_paths = write_files(
        *(*listed_names, "provenance.json", "builtin/scene00_1_left.png", "work/retired"),
        *("work/looks/batch-641ef6085d.npz", "work/evaluation/dsad/disparity+um.json"),
    )
    user_paths = write_files(
        "builtin/my_ratings.csv", "work/maps/batch-notes.txt", "inspection.csv"
    )
    write_text(f"{STUDY}/work/published.json", json.dumps(listed_names))
    os.utime(TABLE, (4e9, 4e9))
    assert adopt_released_results(ledger, user_paths) == []
    assert ledger.list_paths() == []

    write_text("results/.state/a4466eadefc62196", "")
    assert adopt_released_results(ledger, user_paths) == [TABLE]
    assert list(filter(ledger.is_foreign, own_paths + user_paths)) == user_paths
    assert Path(back_up_files([TABLE], "results"), "discomfort/tables/claims.tex").read_text()
