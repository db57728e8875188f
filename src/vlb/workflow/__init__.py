"""What the Snakefile calls: the layout of results, each job's settings, and the jobs themselves."""
