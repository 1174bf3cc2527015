"""An analysis from the user's files to its tables, its model and its findings."""

import json
from pathlib import Path

from ssfcm.config.analysis import AnalysisSettings
from ssfcm.errors import InputError
from ssfcm.methods.method import Method
from ssfcm.pipeline.analysis.assessment import assess, interpret
from ssfcm.pipeline.analysis.clustered import cluster_table
from ssfcm.pipeline.analysis.findings import findings_of
from ssfcm.pipeline.analysis.inputs import read_gene_sets, read_inputs
from ssfcm.pipeline.analysis.model_file import write_model
from ssfcm.pipeline.analysis.progress import announce
from ssfcm.pipeline.analysis.tables import result_tables, write_csv
from ssfcm.report.analysis.findings import summary, write_findings
from ssfcm.storage.files import write_text


def fit_analysis(options: AnalysisSettings, method: Method, folder: Path) -> None:
    """Write `RESULT_FILES` into `folder`. `method` is the one that `options.method` names."""
    if options.folds == 1:
        raise InputError("--folds 1 would leave nothing to learn from. Give 2 or more, or 0 to skip the test.")
    announce(f"Reading {options.table}")
    table, side, cautions = read_inputs(options)
    gene_sets = read_gene_sets(options.gene_sets, table) if options.gene_sets else None

    result = cluster_table(table, side, cautions, options, method)
    assessment = assess(result)
    meaning = interpret(result, assessment, gene_sets)

    tables = result_tables(result, assessment, meaning)
    findings = findings_of(result, assessment, meaning, tables)
    for name, columns in tables.items():
        write_csv(folder / f"{name}.csv", columns)
    write_model(folder / "model.npz", result.model)
    write_findings(folder, findings)
    write_text(folder / "methods.txt", findings.methods_paragraph + "\n")
    write_text(folder / "summary.json", json.dumps(summary(findings), indent=2, ensure_ascii=False) + "\n")
