# Step 2: folds, labelled rows and pairs for a block of repeats, the same for every method.


rule _sample:
    input:
        data=DATA,
    output:
        DRAWS,
    log:
        f"{LOGS}/{{dataset}}/{{protocol}}/draws-{{block}}.log",
    priority: 2  # earlier steps go first, so that no core waits at the end for one data set's chain
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=10),
        runtime=minutes(seconds_per_mb=1),
    params:
        protocol=protocol_settings,
    message:
        "Step 2, sampling {wildcards.dataset}/{wildcards.protocol}/{wildcards.block}"
    script:
        "../../scripts/sample.py"
