# A user's own table, through the functions of `ssfcm cluster` and `ssfcm predict`.

RESULT = f"{CACHE}/_result/{{analysis}}/tables"


rule _analyse:
    input:
        lambda wildcards: users_files(target_of(wildcards.analysis).task.options.input_files),
    output:
        tables=directory(RESULT),
    log:
        f"{LOGS}/_result/{{analysis}}/analyse.log",
    benchmark:
        f"{LOGS}/_result/{{analysis}}/analyse.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=40),
        runtime=minutes(seconds_per_mb=10),
    params:
        task=lambda wildcards: target_of(wildcards.analysis).task.plain(),
    message:
        "Clustering {wildcards.analysis}"
    script:
        "../../scripts/analyse.py"


rule _report_analysis:
    input:
        tables=RESULT,
    output:
        directory(f"{CACHE}/_result/{{analysis}}/{PLAN.style}"),
    log:
        f"{LOGS}/_result/{{analysis}}/report.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=20),
        runtime=minutes(seconds_per_mb=10),
    params:
        figures=PLAN.config.figures.plain(),
    message:
        "Drawing {wildcards.analysis}"
    script:
        "../../scripts/report_analysis.py"


for analysis in PLAN.analyses.values():
    if analysis.task.options.write_h5ad:

        rule:
            name:
                f"_write_h5ad_{analysis.name}"
            input:
                tables=result_to_write(analysis, f"_write_h5ad_{analysis.name}"),
                source=users_files(analysis.task.options.input_files),
            output:
                file=update(placed(analysis.task.options.write_h5ad, analysis)),
                marker=analysis.h5ad_marker,
            log:
                f"{LOGS}/_result/{analysis.wildcard}/write_h5ad.log",
            conda:
                ENVIRONMENT
            resources:
                mem_mb=memory_mb(copies=10),
                runtime=minutes(seconds_per_mb=1),
            params:
                task=constant(analysis.task.plain()),
            message:
                f"Writing the annotated copy for {analysis.name}"
            script:
                "../../scripts/write_h5ad.py"

    for number, prediction in enumerate(analysis.predictions, 1):

        rule:
            name:
                f"_predict_{analysis.name}_{number}"
            input:
                tables=result_to_write(analysis, f"_predict_{analysis.name}_{number}", prediction.force),
                files=users_files(prediction.input_files),
            output:
                file=update(prediction.out),
                page=update(placed(f"{prediction.report}/report.html", analysis)) if prediction.report else [],
                marker=prediction.marker,
            log:
                f"{LOGS}/_result/{analysis.wildcard}/predict-{number}.log",
            conda:
                ENVIRONMENT
            resources:
                mem_mb=memory_mb(copies=40),
                runtime=minutes(seconds_per_mb=10),
            params:
                options=constant(prediction.options),
                force=prediction.force,
                figures=PLAN.config.figures.plain(),
            message:
                f"Predicting {prediction.out}"
            script:
                "../../scripts/predict.py"
