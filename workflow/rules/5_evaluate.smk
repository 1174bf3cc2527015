# Step 5: scores and tests, then figures and the page.


rule _evaluate:
    input:
        data=lambda wildcards: target_of(wildcards.study).cached(DATA),
        draws=lambda wildcards: target_of(wildcards.study).cached(DRAWS),
        clusters=lambda wildcards: target_of(wildcards.study).cached(CLUSTERS),
    output:
        tables=directory(f"{CACHE}/_study/{{study}}/tables"),
        findings=f"{CACHE}/_study/{{study}}/tables/findings.npz",
    log:
        f"{LOGS}/_study/{{study}}/evaluate.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=20, n_fits=lambda wildcards: target_of(wildcards.study).n_fits),
        runtime=minutes(seconds_per_mb=0.01, n_fits=lambda wildcards: target_of(wildcards.study).n_fits // 100),
    params:
        study=lambda wildcards: target_of(wildcards.study).study.plain(),
        cells=cells_to_evaluate,
    message:
        "Step 5, evaluating {wildcards.study}"
    script:
        "../../scripts/evaluate.py"


rule _report:
    input:
        findings=f"{CACHE}/_study/{{study}}/tables/findings.npz",
    output:
        directory(f"{CACHE}/_study/{{study}}/{PLAN.style}"),
    log:
        f"{LOGS}/_study/{{study}}/report.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=20),
        runtime=minutes(seconds_per_mb=10),
    params:
        figures=PLAN.config.figures.plain(),
    message:
        "Step 5, drawing {wildcards.study}"
    script:
        "../../scripts/report_study.py"


rule _verify:
    """A method whose every fit failed makes the run fail, once the report is in place."""
    input:
        summary="results/{name}/summary.csv",
    output:
        touch(f"{LOGS}/_study/{{name}}/verified"),
    log:
        f"{LOGS}/_study/{{name}}/verify.log",
    retries: 0
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Step 5, verifying {wildcards.name}"
    script:
        "../../scripts/verify.py"
