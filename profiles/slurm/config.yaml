# snakemake --profile profiles/slurm
executor: slurm
jobs: 100 # in the queue at once
scheduler: greedy
rerun-incomplete: true
retries: 2 # each with twice the memory and time
latency-wait: 60 # seconds for a shared disk to show a job's files
show-failed-logs: true

# Your site's settings. Without them Slurm takes its default partition and your default account.
# default-resources:
#   slurm_partition: short
#   slurm_account: my-lab

# Where the site keeps no accounting, so that sacct fails:
# slurm-status-command: squeue
