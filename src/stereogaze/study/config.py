"""The whole configuration. The schema and the settings reference are generated from it."""

import os

from pydantic import Field, field_validator

from stereogaze.study.discomfort.config import DiscomfortConfig
from stereogaze.study.fixation.config import FixationConfig
from stereogaze.study.pipeline.config import Integer, PathText


class Config(DiscomfortConfig):
    """The settings of stereogaze. Paths are relative to the working directory."""

    results: PathText = Field(default="results", description="The output directory.")
    batch_size: Integer = Field(
        default=100, ge=1, le=1000, description="The maximum number of pairs or images in one job."
    )
    python_path: list[PathText] = Field(
        default=["."], description="Directories with your own Python modules."
    )
    fixation: FixationConfig = Field(default_factory=FixationConfig)

    @field_validator("results")
    @classmethod
    def _normalize_results(cls, results: str) -> str:
        """Snakemake needs a path without `./`, a trailing slash or braces."""
        directory = os.path.normpath(results)
        if set(directory) & set("{}"):
            raise ValueError("must not contain braces, which Snakemake reads as wildcards")
        if directory == ".":
            raise ValueError("must not be the working directory")
        return directory
