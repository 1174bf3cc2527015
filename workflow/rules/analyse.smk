# A user's own table, through the code of `ssfcm cluster`. It is fitted in the cache, so a failure spares the last result.


rule _analyse:
    input:
        files=users_files("analyses"),
    output:
        files=[f"{CACHE}/analyses/{{job}}/{file}" for file in RESULT_FILES],
        checksums=f"{CACHE}/analyses/{{job}}/checksums.npz",
        coordinates=f"{CACHE}/analyses/{{job}}/coordinates.npz",
    log:
        f"{LOGS}/analyses/{{job}}.log",
    benchmark:
        f"{LOGS}/analyses/{{job}}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_mb(copies=40),
        runtime=minutes(seconds_per_mb=10),
    params:
        task=task_of("analyses"),
    message:
        "Clustering {wildcards.job}"
    script:
        "../../scripts/analyse.py"


for analysis in PLAN.analyses.values():

    rule:
        name:
            f"_publish_{analysis.name}"
        input:
            files=[f"{CACHE}/analyses/{analysis.jobs[0].name}/{file}" for file in RESULT_FILES],
            checksums=analysis.jobs[0].output,
        output:
            files=analysis.tables,
            stamp=analysis.results_stamp,
        log:
            f"{LOGS}/{analysis.name}/publish.log",
        localrule: True
        conda:
            ENVIRONMENT
        message:
            f"Copying the results of {analysis.name}"
        script:
            "../../scripts/publish.py"

    rule:
        name:
            f"_report_{analysis.name}"
        input:
            files=analysis.tables,
            stamp=analysis.results_stamp,
        output:
            page=report(analysis.report, caption="../report/page.rst", category=analysis.name),
            figures=[report(path, caption="../report/figure.rst", category=analysis.name) for path in analysis.figures],
            answer=f"{analysis.folder}/answer.txt",
            stamp=analysis.report_stamp,
        log:
            f"{LOGS}/{analysis.name}/report.log",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory_mb(copies=20),
            runtime=minutes(seconds_per_mb=10),
        params:
            style=PLAN.config.figures.plain(),
        message:
            f"Drawing {analysis.name}"
        script:
            "../../scripts/report_analysis.py"

    if analysis.h5ad:

        rule:
            name:
                f"_write_h5ad_{analysis.name}"
            input:
                files=analysis.tables,
                stamp=analysis.results_stamp,
                coordinates=f"{CACHE}/analyses/{analysis.jobs[0].name}/coordinates.npz",
                source=as_inputs(analysis.jobs[0].files),
            output:
                stamp=analysis.h5ad_stamp,
            log:
                f"{LOGS}/{analysis.name}/write_h5ad.log",
            conda:
                ENVIRONMENT
            resources:
                mem_mb=memory_mb(copies=10),
                runtime=minutes(seconds_per_mb=1),
            params:
                task=constant(analysis.jobs[0].task.plain()),
                h5ad=constant(placed(analysis.h5ad, analysis)),
            message:
                f"Writing the annotated copy for {analysis.name}"
            script:
                "../../scripts/write_h5ad.py"

    if analysis.predictions:

        rule:
            name:
                f"_predict_{analysis.name}"
            input:
                model=f"{analysis.folder}/model.npz",
                stamp=analysis.results_stamp,
                files=as_inputs(analysis.query_files),
            output:
                files=list(analysis.predictions),
                stamp=analysis.prediction_stamp,
            log:
                f"{LOGS}/{analysis.name}/predict.log",
            conda:
                ENVIRONMENT
            resources:
                mem_mb=memory_mb(copies=40),
                runtime=minutes(seconds_per_mb=10),
            params:
                tables=constant([each.options for each in analysis.predictions.values()]),
                reports=constant(reports_of(analysis)),
                style=PLAN.config.figures.plain() if any(each.report for each in analysis.predictions.values()) else {},
            message:
                f"Predicting with {analysis.name}"
            script:
                "../../scripts/predict.py"
