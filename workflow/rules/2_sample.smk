# Step 2: folds, labelled rows and pairs for a block of repeats, the same for every method.


rule _sample:
    input:
        data=table_of("draws"),
    output:
        receipt=f"{RECEIPTS}/draws/{{job}}.done",
    log:
        f"{LOGS}/draws/{{job}}.log",
    priority: 2
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=10),
        runtime=minutes(seconds_per_mb=1),
    params:
        task=task_of("draws"),
        cache=constant(CACHE_FOLDER),
    message:
        "Step 2, sampling {wildcards.job}"
    script:
        "../../scripts/sample.py"
