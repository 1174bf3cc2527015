# Step 3: a metric for each draw of a block. Pair matrices dominate the memory, and the learners cap those.


rule _learn:
    input:
        unpack(job_inputs("metrics")),
    output:
        f"{CACHE}/metrics/{{job}}.npz",
    log:
        f"{LOGS}/metrics/{{job}}.log",
    benchmark:
        f"{LOGS}/metrics/{{job}}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=1000, ceiling_mb=2000),
        runtime=minutes(seconds_per_mb=5, n_fits=job_fits("metrics")),
    params:
        job=job_params("metrics"),
    message:
        "Step 3, learning {wildcards.job}"
    script:
        "../../scripts/learn.py"
