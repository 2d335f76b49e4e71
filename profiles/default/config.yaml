# Snakemake reads this by itself, since it lies beside the Snakefile.
keep-going: true
# Keys decide what runs again. Snakemake's other triggers would retrain for nothing.
rerun-triggers: [mtime]
# Files are written whole, and xbench's own lock ends with its holder. Snakemake's markers would outlive a kill.
ignore-incomplete: true
nolock: true
scheduler: greedy
