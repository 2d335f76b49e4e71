# xbench run mine.yaml --profile slurm --default-resources slurm_partition=NAME slurm_account=NAME
executor: slurm
jobs: 100
# Another node may be slow to show a new file.
latency-wait: 60
# As in profiles/default, which --workflow-profile would replace.
keep-going: true
rerun-triggers: [mtime]
ignore-incomplete: true
nolock: true
scheduler: greedy
