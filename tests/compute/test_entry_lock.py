import errno
import fcntl
import subprocess
import sys

import pytest

from stereogaze.compute import locking
from stereogaze.compute.locking import lock_until_created

HOLDER = """
import pathlib, sys
from stereogaze.compute.locking import lock_until_created
with lock_until_created(pathlib.Path(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def lock_holder(tmp_path):
    """A process that holds the lock of `tmp_path / "entry"`."""
    command = [sys.executable, "-c", HOLDER, tmp_path / "entry"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


def create_entry(path, **options):
    with lock_until_created(path, **options):
        path.write_text("compiled")
    return [child.name for child in path.parent.iterdir()]


def test_waiter_proceeds_once_the_holder_is_killed(lock_holder, tmp_path, monkeypatch):
    exit_statuses = []

    def kill_holder(_):
        lock_holder.kill()
        exit_statuses.append(lock_holder.wait())

    monkeypatch.setattr(locking.time, "sleep", kill_holder)
    assert create_entry(tmp_path / "entry") == ["entry"]
    assert exit_statuses == [-9]


def test_waiter_proceeds_after_the_timeout(lock_holder, tmp_path):
    assert create_entry(tmp_path / "entry", timeout_s=0.05) == ["entry"]
    assert lock_holder.poll() is None


def test_file_system_without_locks_is_no_error(tmp_path, monkeypatch):
    def reject_lock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "lockf", reject_lock)
    assert create_entry(tmp_path / "entry") == ["entry"]
