"""Draw every pair of a batch beside its maps."""

from typing import Any

from stereogaze.study.discomfort.contact_sheets import write_contact_sheet
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    map_paths = [paths for _, paths in snakemake.input.items()]
    write_contact_sheet(map_paths, snakemake.output[0], **arguments)
