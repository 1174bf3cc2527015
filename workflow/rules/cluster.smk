# Step 4: clusters for each draw of a block.


rule _cluster:
    input:
        unpack(job_inputs("clusters")),
    output:
        f"{CACHE}/clusters/{{job}}.npz",
    log:
        f"{LOGS}/clusters/{{job}}.log",
    benchmark:
        f"{LOGS}/clusters/{{job}}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=200, ceiling_mb=1000),
        runtime=minutes(seconds_per_mb=2, n_fits=job_fits("clusters")),
    params:
        job=job_params("clusters"),
    message:
        "Step 4, clustering {wildcards.job}"
    script:
        "../../scripts/cluster.py"
