# A cell has no inputs: the key in its path alone decides whether it runs.
rule train:
    output:
        environment.cells_folder() / "{method}" / "{key}.npz",
    log:
        environment.cells_folder() / "{method}" / "{key}.log",
    params:
        job=str(cell_job_path("{key}")),
        description=lambda wildcards: getattr(cell_job(wildcards.key), "description", ""),
    threads: lambda wildcards: getattr(cell_job(wildcards.key), "threads", 1)
    message:
        "Training {params.description}"
    shell:
        "NUMBA_NUM_THREADS={threads} {STEP:q} train {params.job:q} > {log:q} 2>&1"
