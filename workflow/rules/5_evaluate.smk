# Step 5: scores and tests, then figures and the page. Each study has its own rules, since its outputs are its own.

for study in PLAN.studies.values():

    rule:
        name:
            f"_evaluate_{study.name}"
        input:
            data=study.data,
            draws=study_receipts(study, "draws"),
            metrics=study_receipts(study, "metrics"),
            clusters=study_receipts(study, "clusters"),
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
            mem_mb=memory_mb(copies=20, n_fits=constant(study.n_fits)),
            runtime=minutes(seconds_per_mb=0.01, n_fits=constant(study.n_fits // 100)),
        params:
            task=constant(Escaped(study.task.plain())),
            cache=constant(CACHE_FOLDER),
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
            answer=f"{study.folder}/answer.txt",
            latex=f"{study.folder}/tables/scores.tex",
            stamp=study.report_stamp,
        log:
            f"{LOGS}/{study.name}/report.log",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory_mb(copies=20),
            runtime=minutes(seconds_per_mb=10),
        params:
            style=PLAN.config.figures.plain(),
        message:
            f"Step 5, drawing {study.name}"
        script:
            "../../scripts/report_study.py"

    rule:
        name:
            f"_verify_{study.name}"
        input:
            summary=f"{study.folder}/summary.csv",
            page=ancient(study.report),
        output:
            stamp=study.check_stamp,
        log:
            f"{LOGS}/{study.name}/verify.log",
        retries: 0
        localrule: True
        conda:
            ENVIRONMENT
        message:
            f"Step 5, verifying {study.name}"
        script:
            "../../scripts/verify.py"
