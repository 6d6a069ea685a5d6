import os
import pickle
import time

import pytest

from stereogaze.core.errors import InputError
from stereogaze.study.pipeline import verification
from stereogaze.study.pipeline.file_hashes import FileHashCache
from stereogaze.study.pipeline.parameters import TrackedBy, create_params


def plan_job(**arguments):
    """Return the files that a job with `arguments` verifies, as its process receives them."""
    job_arguments = create_params("match", **arguments)["arguments"](None)
    return pickle.loads(pickle.dumps(job_arguments)).list_files()


def rewrite_file(path, text):
    time.sleep(0.05)  # longer than a tick of the file system's clock
    path.write_text(text)
    os.utime(path, (1e9, 1e9))


@pytest.fixture(params=[-1, 10**18], ids=["old file", "young file"])
def image_path(tmp_path, monkeypatch, request):
    monkeypatch.setattr(verification, "_MIN_AGE_NS", request.param)
    path = tmp_path / "image"
    rewrite_file(path, "planned")
    FileHashCache(tmp_path / "cache").get_hash(path)
    return path


def test_a_job_verifies_its_code_and_the_files_named_by_path_or_hash(tmp_path):
    cache, paths = FileHashCache(tmp_path / "cache"), [tmp_path / name for name in "abc"]
    for path in paths:
        path.write_text(str(path))
    hashes = [cache.get_hash(path) for path in paths]
    files = plan_job(first=[{"path": str(paths[0])}], second=TrackedBy(None, f"id {hashes[1]}"))
    names = {os.path.basename(file.path) for file in files}
    assert names >= {"a", "b", "match.py", "matching.py"}
    assert "c" not in names


def test_an_edit_before_the_job_is_an_error_unless_it_is_restored(image_path):
    files = plan_job(path=image_path)
    rewrite_file(image_path, "changed")
    with pytest.raises(InputError, match="image changed during"), verification.verify_files(files):
        pytest.fail("the job must not start")
    rewrite_file(image_path, "planned")
    with verification.verify_files(files):
        assert image_path.read_text() == "planned"


def test_an_edit_that_is_restored_within_the_job_is_an_error(image_path):
    def run_job():
        with verification.verify_files(plan_job(path=image_path)):
            rewrite_file(image_path, "changed")
            rewrite_file(image_path, "planned")

    with pytest.raises(InputError, match="image changed during the run"):
        run_job()
