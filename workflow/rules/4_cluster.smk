# Step 4: clusters for each draw of a block.


rule _cluster:
    input:
        data=table_of("clusters"),
        draws=receipts_before("clusters", of="draws"),
        metrics=receipts_before("clusters", of="metrics"),
    output:
        receipt=f"{RECEIPTS}/clusters/{{job}}.done",
    log:
        f"{LOGS}/clusters/{{job}}.log",
    benchmark:
        f"{LOGS}/clusters/{{job}}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=200, ceiling_mb=1000),
        runtime=minutes(seconds_per_mb=2, n_fits=n_fits("clusters")),
    params:
        task=task_of("clusters"),
        cache=constant(CACHE_FOLDER),
    message:
        "Step 4, clustering {wildcards.job}"
    script:
        "../../scripts/cluster.py"
