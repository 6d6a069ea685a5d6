"""The configuration, versions and commit that produced a study."""

import contextlib
import importlib.metadata
import json
import platform
import re
import subprocess
from typing import Any

from stereogaze import __version__
from stereogaze.study.project import ROOT


def collect_provenance(config: dict[str, Any], inputs_hash: str) -> dict[str, Any]:
    """The configuration, versions, commit and input hash behind a study."""
    versions = collect_versions()
    return {**_get_revision(), "inputs_hash": inputs_hash, "versions": versions, "config": config}


def collect_versions() -> dict[str, str]:
    """Return the versions of Python and of the dependencies that this process would import."""
    requirements = importlib.metadata.requires("stereogaze") or []
    names = sorted(re.split(r"[^\w.-]", line)[0] for line in requirements if "extra ==" not in line)
    versions = {"stereogaze": __version__, "python": platform.python_version()}
    for name in names:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def _get_revision() -> dict[str, Any]:
    """The checkout's commit, or the one that pip installed; None for a plain wheel."""
    if (ROOT / ".git").exists():
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=40"]
            described = subprocess.run(
                [*command, "--exclude=*"], capture_output=True, text=True, check=True
            )
            commit, _, dirty = described.stdout.strip().partition("-")
            return {"commit": commit, "uncommitted_changes": bool(dirty)}
    origin = importlib.metadata.distribution("stereogaze").read_text("direct_url.json") or "{}"
    commit = json.loads(origin).get("vcs_info", {}).get("commit_id")
    return {"commit": commit, "uncommitted_changes": None}
