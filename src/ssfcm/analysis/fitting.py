"""An analysis from the user's table to its tables, its model and its findings."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from ssfcm.analysis import patients
from ssfcm.analysis.assessment import assess, interpret
from ssfcm.analysis.clustered import cluster_table
from ssfcm.analysis.embedding import embedding_columns, read_embedding
from ssfcm.analysis.findings import findings_of
from ssfcm.analysis.inputs import read_gene_sets, read_inputs
from ssfcm.analysis.outputs import Outputs, is_earlier_copy, read_memberships, read_outputs, write_h5ad
from ssfcm.analysis.prediction import cohort_summary
from ssfcm.analysis.progress import announce, say
from ssfcm.analysis.tables import result_tables
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.memory import InMemory
from ssfcm.methods.method import Method
from ssfcm.persistence.tables import Columns
from ssfcm.report.analysis.findings import summary
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError


def run_analysis(options: AnalysisSettings, method: Method, previous: Columns | None = None) -> Outputs:
    """`method` is the one that `options.method` names. `previous` holds the memberships of an earlier result."""
    outputs = _analysed(options, method, previous)
    if options.write_h5ad:
        source = options.table
        write_h5ad(source.data if isinstance(source, InMemory) else source, options.write_h5ad, outputs)
    return outputs


def _analysed(options: AnalysisSettings, method: Method, previous: Columns | None) -> Outputs:
    if options.folds == 1:
        raise InputError("--folds 1 would leave nothing to learn from. Give 2 or more, or 0 to skip the test.")
    if options.write_h5ad:
        _check_copy_can_be_written(options, Path(options.write_h5ad))
    previous = read_memberships(options.previous) if options.previous else previous
    announce(f"Reading {options.table}")
    reading = patients.carrying(options, [*patients.outcome_columns(options), *embedding_columns(options)])
    table, side, cautions = read_inputs(reading)
    if unread := patients.unread_covariates(table, options):
        table, side, cautions = read_inputs(patients.carrying(reading, unread))
    outcome, embedding = patients.read_outcome(table, options), read_embedding(table, options)
    gene_sets = read_gene_sets(options.gene_sets, table) if options.gene_sets else None

    result = cluster_table(table, side, cautions, options, method)
    untested = [*(outcome.columns if outcome else []), *(embedding.axes if embedding else [])]
    assessment = assess(result, untested)
    meaning = interpret(result, assessment, gene_sets)

    clusters, names = result.clusters, result.names
    survival = patients.survival_by_cluster(outcome, table, clusters, names, assessment.assigned, side.labelled)
    baseline = patients.baseline_columns(table, options, clusters, names, assessment.associations, untested)
    tables, rows = result_tables(result, assessment, meaning)
    tables |= survival.tables | {"baseline": baseline}
    findings = findings_of(result, assessment, meaning, tables, embedding, survival.about)
    cohort = cohort_summary(findings.table_name, table, result.clusters, assessment.assigned, meaning.markers)
    model = replace(result.model, is_void=assessment.is_void, cohort=cohort)
    seen, batch = result.fit.seen, result.problem.batch
    coordinates = partial(model.coordinates, seen, batch)
    input_rows = {} if table.input_rows is None else {name: table.input_rows[own] for name, own in rows.items()}
    outputs = Outputs(tables, summary(findings), findings, model, coordinates=coordinates, input_rows=input_rows)
    if previous is not None:
        outputs = outputs.compared_with(previous)
        if outputs.summary["n_moved"] is None:
            warning = "No row of the previous result could be matched by its id, so no calls were compared."
            say([f"Warning: {warning}"])
            findings = replace(findings, warnings=[*findings.warnings, warning])
            outputs = replace(outputs, findings=findings, summary=summary(findings))
    return outputs


def _check_copy_can_be_written(options: AnalysisSettings, copy: Path) -> None:
    source = options.table
    is_anndata = source.is_anndata if isinstance(source, InMemory) else source.lower().endswith(".h5ad")
    if not is_anndata or options.transpose or options.average_by or options.id_column:
        raise InputError(
            f"--write-h5ad copies an h5ad file whose cells are clustered under their own names, and {source} is not "
            "read as one. Leave it out, and use memberships.csv."
        )
    if not copy.exists():
        return
    if any(Path(path).exists() and copy.samefile(path) for path in options.input_files):
        raise InputError(f"Writing {copy} would replace one of the input files. Choose another --write-h5ad.")
    if not is_earlier_copy(copy, source.data if isinstance(source, InMemory) else source):
        raise InputError(
            f"{copy} is no earlier copy of {source}, or has been added to. Choose another --write-h5ad, or delete it."
        )


def fit_analysis(options: AnalysisSettings, method: Method, folder: Path) -> Matrix | None:
    """Write `RESULT_FILES` into `folder`. Returns the rows in the learned metric, if `write_copy` will need them."""
    outputs = _analysed(options, method, None)
    outputs.write(folder)
    return outputs.coordinates() if options.write_h5ad and outputs.coordinates else None


def write_copy(options: AnalysisSettings, folder: Path, points: Matrix | None, copy: str) -> None:
    """The file of `write_h5ad`, from what `fit_analysis` wrote and returned."""
    _check_copy_can_be_written(options, Path(copy))
    write_h5ad(options.table, copy, replace(read_outputs(folder), coordinates=lambda: points))
