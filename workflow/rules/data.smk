# Step 1: a checked table for each data set.


rule _download:
    output:
        DOWNLOADS + "/{file}",
    log:
        LOGS + "/downloads/{file}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Step 1, downloading {wildcards.file}"
    script:
        "../../scripts/download.py"


rule _load_dataset:
    input:
        unpack(job_inputs("datasets")),
    output:
        CACHE + "/datasets/{job}.npz",
    log:
        LOGS + "/datasets/{job}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=10),
        runtime=minutes(seconds_per_mb=2),
    params:
        job=job_params("datasets"),
    message:
        "Step 1, loading {wildcards.job}"
    script:
        "../../scripts/load_dataset.py"


rule _read_table:
    input:
        unpack(job_inputs("tables")),
    output:
        CACHE + "/tables/{job}.npz",
    log:
        LOGS + "/tables/{job}.log",
    benchmark:
        LOGS + "/tables/{job}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=40),
        runtime=minutes(seconds_per_mb=2),
    params:
        job=job_params("tables"),
    message:
        "Step 1, reading {wildcards.job}"
    script:
        "../../scripts/read_table.py"
