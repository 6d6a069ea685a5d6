"""Store one matcher's maps of a batch."""

from typing import Any

from stereogaze.study.discomfort.matching import match_batch
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    times = match_batch(snakemake.output.maps, *snakemake.input.inspection, **arguments)
    times.write(snakemake.output.times)
