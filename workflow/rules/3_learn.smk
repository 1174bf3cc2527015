# Step 3: a metric for each draw of a block. Pair matrices dominate the memory, and the learners cap those.


rule _learn:
    input:
        data=DATA,
        draws=DRAWS,
    output:
        METRICS,
    log:
        f"{LOGS}/{{dataset}}/{{protocol}}/metrics/{{learner}}-{{block}}.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=1000, ceiling_mb=2000),
        runtime=minutes(seconds_per_mb=5, n_fits=n_draws),
    params:
        protocol=protocol_settings,
        learner=lambda wildcards: planned(PLAN.learners, wildcards.learner).plain(),
    message:
        "Step 3, learning {wildcards.dataset}/{wildcards.protocol}/{wildcards.learner}/{wildcards.block}"
    script:
        "../../scripts/learn.py"
