"""Compare the inspected pairs, and write the table of findings."""

from typing import Any

from stereogaze.study.discomfort.inspection_table import write_inspection_table
from stereogaze.study.pipeline.job import run_job

snakemake: Any

with run_job(snakemake) as arguments:
    inputs, outputs = snakemake.input, snakemake.output
    findings = write_inspection_table(
        inputs.inspections, inputs.signatures, outputs.table, **arguments
    )
    findings.write(outputs.findings)
