# Step 1: a checked table for each data set. The rules of steps start with an underscore, which no study's name can.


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


rule _load:
    input:
        dataset_files,
    output:
        DATA,
    log:
        f"{LOGS}/{{dataset}}/data.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=40),
        runtime=minutes(seconds_per_mb=2),
    params:
        dataset=lambda wildcards: planned(PLAN.datasets, wildcards.dataset).plain(),
    message:
        "Step 1, loading {wildcards.dataset}"
    script:
        "../../scripts/load.py"
