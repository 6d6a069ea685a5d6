"""The locations of the workflow's own files."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "_project" if (_PACKAGE / "_project").is_dir() else _PACKAGE.parents[1]
"""The directory with `workflow/`, `scripts/` and `config/`: inside a wheel, or the checkout."""

STATE_DIRECTORY = Path(".snakemake/stereogaze")
"""The working directory's cache of file hashes, and its lock."""

CONCISE_VARIABLE, RESUME_VARIABLE = "STEREOGAZE_CONCISE", "STEREOGAZE_RESUME"
"""The environment variables through which `stereogaze run` passes its options to the workflow."""

RUN_CACHE_VARIABLE = "STEREOGAZE_RUN_CACHE"
"""The environment variable that gives a forked job the descriptor of the run's cache."""
