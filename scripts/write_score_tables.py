"""Write the mean scores against people, the paired tests, and the scores of each image."""

from pathlib import Path
from typing import Any

from stereogaze.study.fixation.paths import FixationPaths
from stereogaze.study.fixation.records import HumanScores
from stereogaze.study.fixation.score_tables import write_score_tables
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    paths = FixationPaths(str(Path(snakemake.output.by_image).parent))
    write_score_tables(HumanScores.read(*snakemake.input), paths, **arguments)
