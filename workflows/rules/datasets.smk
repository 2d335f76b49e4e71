# Fetch, read and split. It is a checkpoint because the cells' keys depend on what the dataset holds.
checkpoint prepare:
    output:
        dataset_folder("{stamp}") / "record.json",
    params:
        job=str(dataset_folder("{stamp}") / "job.json"),
    localrule: True
    message:
        "Preparing a dataset"
    shell:
        "{STEP:q} prepare {params.job:q}"
