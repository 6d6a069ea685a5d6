"""Record the configuration, versions and inputs of a study."""

from typing import Any

from stereogaze.io.atomic import write_json
from stereogaze.study.pipeline.job import run_job
from stereogaze.study.pipeline.provenance import collect_versions

snakemake: Any

with run_job(snakemake) as arguments:
    # Under --sdm conda the jobs' versions are not those of the process that planned them.
    write_json(snakemake.output[0], arguments["provenance"] | {"versions": collect_versions()})
