# Snakemake reads this by itself, since it lies beside the Snakefile.
keep-going: true
rerun-incomplete: true
# Keys in the paths decide what runs again. Snakemake's other triggers would retrain for nothing.
rerun-triggers: [mtime]
scheduler: greedy
