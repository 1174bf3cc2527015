# Step 4: clusters for each draw of a block.


rule _cluster:
    input:
        data=DATA,
        draws=DRAWS,
        metrics=metrics_of_method,
    output:
        CLUSTERS,
    log:
        f"{LOGS}/{{dataset}}/{{protocol}}/clusters/{{method}}-{{block}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=200, ceiling_mb=1000),
        runtime=minutes(seconds_per_mb=2, n_fits=n_draws),
    params:
        protocol=protocol_settings,
        method=lambda wildcards: planned(PLAN.methods, wildcards.method).plain(),
    message:
        "Step 4, clustering {wildcards.dataset}/{wildcards.protocol}/{wildcards.method}/{wildcards.block}"
    script:
        "../../scripts/cluster.py"
