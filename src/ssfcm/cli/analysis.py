"""`ssfcm cluster`, `check` and `predict`. The library is imported inside each, so that `--help` is instant."""

from pathlib import Path
from typing import Any

import click

from ssfcm.cli.options import with_options
from ssfcm.cli.output import check_inputs_are_safe, staged
from ssfcm.config.analysis import FIT_OPTIONS, PAIRS, RESULT_FILES
from ssfcm.config.table import FILE_OPTIONS, LABEL_OPTIONS, PREPARATION_OPTIONS, input_files

_SAMPLE_SHEET = [option for option in PREPARATION_OPTIONS if option.name == "sample_sheet"]


@click.command()
@click.argument("table")
@click.option("--out", required=True, metavar="DIR", type=click.Path(file_okay=False), help="The folder to write to.")
@with_options([*LABEL_OPTIONS, PAIRS, *FIT_OPTIONS, *FILE_OPTIONS, *PREPARATION_OPTIONS])
def cluster(out: str, **options: Any) -> None:
    """Cluster the rows of TABLE, guided by any labels or pairs.

    Writes memberships.csv, report.html, model.npz and more. TABLE may be CSV, TSV or other text, gzipped or not, a
    workbook, Parquet, GCT or h5ad. Preparation, from --columns on, happens in the order listed.
    """
    from ssfcm.pipeline.analysis.fitting import fit_analysis
    from ssfcm.pipeline.analysis.progress import announce, say
    from ssfcm.report.analysis.findings import read_findings
    from ssfcm.report.analysis.page import draw_analysis
    from ssfcm.report.analysis.wording import headline
    from ssfcm.report.common.style import FigureStyle

    folder = Path(out)
    check_inputs_are_safe((folder / name for name in (*RESULT_FILES, "report.html")), input_files(options))
    with staged(folder) as stage:
        fit_analysis(options, stage)
        announce("Drawing the report")
        draw_analysis(stage, stage, FigureStyle())
        sentences = headline(read_findings(stage))
    say([*sentences, f"Open {folder / 'report.html'} to see more."])


@click.command()
@click.argument("table")
@with_options([*LABEL_OPTIONS, PAIRS, *FILE_OPTIONS, *(o for o in PREPARATION_OPTIONS if o.name != "top_features")])
def check(**options: Any) -> None:
    """Show how TABLE is read, without clustering it."""
    from ssfcm.pipeline.analysis.inputs import preview, read_inputs
    from ssfcm.pipeline.analysis.progress import say

    table, _, cautions = read_inputs(options)
    say([*table.notes, *(f"Warning: {caution}" for caution in cautions), *preview(table)])


@click.command()
@click.argument("model")
@click.argument("table")
@click.option("--out", required=True, metavar="FILE", help="The CSV file to write.")
@with_options([*LABEL_OPTIONS, *FILE_OPTIONS, *_SAMPLE_SHEET])
def predict(model: str, out: str, **options: Any) -> None:
    """Give the rows of TABLE memberships in the clusters of MODEL.

    MODEL is the model.npz of `ssfcm cluster`. Columns are matched by name, and are transposed and prepared as they were
    then. Labels, if given, serve only to score the result.
    """
    from ssfcm.pipeline.analysis.prediction import predict_table

    check_inputs_are_safe([Path(out)], [model, *input_files(options)])
    predict_table(model, options, Path(out))
    click.echo(f"Wrote {out}.")
