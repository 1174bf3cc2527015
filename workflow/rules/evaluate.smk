# Step 5: scores and tests, then figures and the page. Each study has its own rules, since its outputs are its own.

for study in PLAN.studies.values():

    rule:
        name:
            f"_evaluate_{study.name}"
        input:
            **study.results.inputs,
        output:
            scores=report(f"{study.folder}/scores.csv", caption="../report/scores.rst", category=study.name),
            comparison=report(f"{study.folder}/comparison.csv", caption="../report/comparison.rst", category=study.name),
            tables=[path for path in study.tables if Path(path).stem not in ("scores", "comparison")],
            stamp=study.results_stamp,
        log:
            f"{LOGS}/{study.name}/evaluate.log",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory_mb(copies=1, ceiling_mb=2000, held=0),
            runtime=minutes(seconds_per_mb=0.5),
        params:
            job=study.results.params,
            planned_inputs=study.results.inputs["cached"],
        message:
            f"Step 5, evaluating {study.name}"
        script:
            "../../scripts/evaluate.py"

    rule:
        name:
            f"_report_{study.name}"
        input:
            findings=f"{study.folder}/findings.npz",
            stamp=study.results_stamp,
        output:
            page=report(study.report, caption="../report/page.rst", category=study.name),
            figures=[report(path, caption="../report/figure.rst", category=study.name) for path in study.figures],
            stamp=study.report_stamp,
        log:
            f"{LOGS}/{study.name}/report.log",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory_mb(copies=20),
            runtime=minutes(seconds_per_mb=10),
        params:
            style=PLAN.style,
        message:
            f"Step 5, drawing {study.name}"
        script:
            "../../scripts/report_study.py"
