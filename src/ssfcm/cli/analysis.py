"""`ssfcm cluster`, `check` and `predict`. The library is imported inside each, so that `--help` is instant."""

from pathlib import Path

import click

from ssfcm.cli.options import with_options
from ssfcm.cli.output import check_inputs_are_safe, check_nothing_is_lost, staged
from ssfcm.config.analysis import AnalysisSettings, FitSettings, PairSettings
from ssfcm.config.figures import FigureStyle
from ssfcm.config.table import (
    FileSettings,
    GroupSettings,
    LabelSettings,
    PreparationSettings,
    QuerySettings,
    TableSettings,
)
from ssfcm.report.analysis.contents import FIGURE_NAMES, RESULT_FILES

_PREPARED_AS_IN_THE_MODEL = PreparationSettings.model_fields.keys() - {"sample_sheet", "average_by"}


@click.command()
@click.argument("table")
@click.option("--out", required=True, metavar="DIR", type=click.Path(file_okay=False), help="The folder to write to.")
@with_options(LabelSettings, PairSettings, GroupSettings, FitSettings, FileSettings, PreparationSettings)
@click.option("--figure-width", metavar="MM", type=click.FloatRange(80, 1000), help="The width of every figure.")
@click.option(
    "--figure-format",
    "formats",
    multiple=True,
    type=click.Choice(["png", "pdf", "svg"], case_sensitive=False),
    help="A format for the figures; repeat it for several. [default: png, pdf]",
)
@click.option("--force", is_flag=True, help="Write into a folder that holds other files of the same names.")
def cluster(out: str, force: bool, figure_width: float | None, formats: tuple[str, ...], **given: object) -> None:
    """Cluster the rows of TABLE, guided by any labels or pairs.

    Writes memberships.csv, report.html, model.npz and more. TABLE may be CSV, TSV or other text, gzipped or not, a
    workbook, Parquet, GCT, ARFF, h5ad or Cell Ranger's matrix. Preparation, from --columns on, happens in the order
    listed.
    """
    from ssfcm.config.root import Config
    from ssfcm.methods.resolving import MethodNames
    from ssfcm.pipeline.analysis.fitting import fit_analysis
    from ssfcm.pipeline.analysis.progress import announce, say
    from ssfcm.report.analysis.page import draw_analysis

    options, folder = AnalysisSettings.parse(given), Path(out)
    style = FigureStyle.parse(
        {"width_mm": figure_width, "formats": list(dict.fromkeys(formats or FigureStyle().formats))}
    )
    method = MethodNames(Config()).one(options.method.casefold())
    figures = [f"figures/{name}.{extension}" for name in FIGURE_NAMES for extension in (*style.formats, "csv")]
    outputs = [folder / name for name in (*RESULT_FILES, "report.html", "answer.txt", *figures)]
    check_inputs_are_safe(outputs, options.input_files)
    if not force:
        check_nothing_is_lost(folder, outputs)
    with staged(folder) as stage:
        fit_analysis(options, method, stage)
        announce("Drawing the report")
        sentences = draw_analysis(stage, stage, style)
    say([*sentences, f"Open {folder / 'report.html'} to see more."])


@click.command()
@click.argument("table")
@with_options(LabelSettings, PairSettings, GroupSettings, FileSettings, PreparationSettings, without=["top_features"])
def check(**given: object) -> None:
    """Show how TABLE is read, without clustering it."""
    from ssfcm.pipeline.analysis.inputs import preview, read_inputs
    from ssfcm.pipeline.analysis.progress import say

    table, _, cautions = read_inputs(AnalysisSettings.parse(given))
    say([*table.notes, *(f"Warning: {caution}" for caution in cautions), *preview(table)])


@click.command()
@click.argument("model")
@click.argument("table")
@click.option("--out", required=True, metavar="FILE", help="The CSV file to write.")
@with_options(
    LabelSettings, GroupSettings, QuerySettings, FileSettings, PreparationSettings, without=_PREPARED_AS_IN_THE_MODEL
)
def predict(model: str, out: str, **given: object) -> None:
    """Give the rows of TABLE memberships in the clusters of MODEL.

    MODEL is the model.npz of `ssfcm cluster`. Columns are matched by name, and are transposed and prepared as they were
    then. Labels, if given, serve only to score the result.
    """
    from ssfcm.pipeline.analysis.prediction import predict_table

    options = TableSettings.parse(given)
    check_inputs_are_safe([Path(out)], [model, *options.input_files])
    predict_table(model, options, Path(out))
    click.echo(f"Wrote {out}.")
