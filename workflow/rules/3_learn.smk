# Step 3: a metric for each draw of a block. Pair matrices dominate the memory, and the learners cap those.


rule _learn:
    input:
        data=table_of("metrics"),
        draws=receipts_before("metrics", of="draws"),
    output:
        receipt=f"{RECEIPTS}/metrics/{{job}}.done",
    log:
        f"{LOGS}/metrics/{{job}}.log",
    benchmark:
        f"{LOGS}/metrics/{{job}}.tsv"
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=1000, ceiling_mb=2000),
        runtime=minutes(seconds_per_mb=5, n_fits=n_fits("metrics")),
    params:
        task=task_of("metrics"),
        cache=constant(CACHE_FOLDER),
    message:
        "Step 3, learning {wildcards.job}"
    script:
        "../../scripts/learn.py"
