"""What `vlb run` shows while Snakemake works."""
