# Step 2: folds, labelled rows and pairs for a block of repeats, the same for every method.


rule _sample:
    input:
        unpack(job_inputs("draws")),
    output:
        f"{CACHE}/draws/{{job}}.npz",
    log:
        f"{LOGS}/draws/{{job}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=10),
        runtime=minutes(seconds_per_mb=1),
    params:
        job=job_params("draws"),
    message:
        "Step 2, sampling {wildcards.job}"
    script:
        "../../scripts/sample.py"
