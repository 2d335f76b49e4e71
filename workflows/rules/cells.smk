# The output is a receipt and not the cell, since Snakemake deletes the outputs of jobs that it thinks unfinished.
# A run asks for the receipts of the cells that it lacks, so the key alone decides what is trained.
rule train:
    output:
        touch(RECEIPTS / "{key}"),
    wildcard_constraints:
        key="[0-9a-f]+",
    params:
        job=str(fit_job_path("{key}")),
        description=lambda wildcards: fit_job(wildcards.key).description,
    threads: lambda wildcards: fit_job(wildcards.key).cells[0].threads
    resources:
        mem_mb=lambda wildcards: resources_of(wildcards.key)["mem_mb"],
        runtime=lambda wildcards: resources_of(wildcards.key)["runtime"],
        gpu=lambda wildcards: resources_of(wildcards.key)["gpu"],
    message:
        "Training {params.description}"
    shell:
        "NUMBA_NUM_THREADS={threads} {STEP:q} train {params.job:q}"
