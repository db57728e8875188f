# Snakemake loads this beside any other profile and lets it win, so it sets nothing about executors.
rerun-incomplete: true
# One broken model does not stop the others.
keep-going: true
