# Account, partitions and GPU type go in the `cluster` section of the study's config.
executor: slurm
jobs: 100
# A retry has more time and memory, and finds its finished work in the cache.
retries: 2
# One broken model does not stop the others.
keep-going: true
rerun-incomplete: true
latency-wait: 60
# The jobs that stay on the login node: downloads, hosted APIs and small steps.
local-cores: 4
