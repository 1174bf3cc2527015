# Step 1: a checked table for each data set.


rule _download:
    output:
        f"{DOWNLOADS}/{{file}}",
    log:
        f"{LOGS}/downloads/{{file}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Step 1, downloading {wildcards.file}"
    script:
        "../../scripts/download.py"


rule _load_dataset:
    input:
        download=download_of,
    output:
        data=f"{CACHE}/datasets/{{job}}.npz",
    log:
        f"{LOGS}/datasets/{{job}}.log",
    priority: 3  # earlier steps go first, so that no core waits at the end for one data set's chain
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=10),
        runtime=minutes(seconds_per_mb=2),
    params:
        task=task_of("datasets"),
    message:
        "Step 1, loading {wildcards.job}"
    script:
        "../../scripts/load_dataset.py"


rule _read_table:
    input:
        files=users_files("tables"),
    output:
        data=f"{CACHE}/tables/{{job}}.npz",
    log:
        f"{LOGS}/tables/{{job}}.log",
    benchmark:
        f"{LOGS}/tables/{{job}}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=40),
        runtime=minutes(seconds_per_mb=2),
    params:
        task=task_of("tables"),
    message:
        "Step 1, reading {wildcards.job}"
    script:
        "../../scripts/read_table.py"
