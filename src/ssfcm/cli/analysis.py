"""`ssfcm cluster`, `check` and `predict`. The library is imported inside each, so that `--help` is instant."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any, get_origin

import click
from pydantic import ValidationError

from ssfcm.config.analysis import (
    AnalysisSettings,
    CallSettings,
    FitSettings,
    MapSettings,
    PairSettings,
    PredictionSettings,
    RoundSettings,
    SurvivalSettings,
)
from ssfcm.config.base import Settings, choices, first_fault
from ssfcm.config.figures import FigureStyle
from ssfcm.config.table import (
    FileSettings,
    GroupSettings,
    LabelSettings,
    PreparationSettings,
    QuerySettings,
)

_PREPARED_AS_IN_THE_MODEL = PreparationSettings.model_fields.keys() - {"sample_sheet", "average_by"}


def _with_options(*groups: type[Settings], without: Collection[str] = ()) -> Callable[[Any], Any]:
    """Add a flag for each of the config's keys. One that is not given arrives as None or (), and takes its default."""
    options = [_option(group, name) for group in groups for name in group.model_fields if name not in without]

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _option(group: type[Settings], name: str) -> Callable[[Any], Any]:
    field, flag = group.model_fields[name], name.replace("_", "-")
    if field.annotation is bool:
        return click.option(f"--{flag}/--no-{flag}", default=None, help=field.description)
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    default = "" if field.default in (None, []) else f" [default: {field.default}]"
    return click.option(
        f"--{flag}",
        metavar=extra.get("metavar") or f"[{'|'.join(map(str, choices(field.annotation)))}]",
        help=f"{field.description}{default}",
        multiple=get_origin(field.annotation) is list,
        callback=partial(_checked, group, name),
    )


def _checked(
    group: type[Settings], name: str, _context: click.Context, _option: click.Parameter, value: object
) -> object:
    try:
        group.model_validate({name: value})
    except ValidationError as error:
        raise click.BadParameter(first_fault(error)[1]) from None
    return value


@click.command()
@click.argument("table")
@click.option("--out", required=True, metavar="DIR", type=click.Path(file_okay=False), help="The folder to write to.")
@_with_options(
    LabelSettings, PairSettings, GroupSettings, FitSettings, RoundSettings, FileSettings, PreparationSettings
)
@_with_options(SurvivalSettings, MapSettings)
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
    options, folder = AnalysisSettings.parse(given), Path(out)
    style = FigureStyle.parse(
        {"width_mm": figure_width, "formats": list(dict.fromkeys(formats or FigureStyle().formats))}
    )
    from ssfcm.analysis.fitting import run_analysis
    from ssfcm.analysis.progress import announce, say
    from ssfcm.api import Result, compared_with_replaced, files_read, method_of, result_folder, write_files

    method = method_of(options)
    with result_folder(folder, files_read(options), force) as stage:
        outputs = compared_with_replaced(run_analysis(options, method), folder)
        say(Result(outputs).answer)
        announce("Drawing the report")
        write_files(outputs, stage, style)
    say([f"Open {folder / 'report.html'} to see more."])


@click.command()
@click.argument("table")
@_with_options(LabelSettings, PairSettings, GroupSettings, FileSettings, PreparationSettings, without=["top_features"])
def check(**given: object) -> None:
    """Show how TABLE is read, without clustering it."""
    from ssfcm.analysis.inputs import preview, read_inputs
    from ssfcm.analysis.progress import say

    table, _, cautions = read_inputs(AnalysisSettings.parse(given))
    say([*table.notes, *(f"Warning: {caution}" for caution in cautions), *preview(table)])


@click.command()
@click.argument("model")
@click.argument("table")
@click.option("--out", metavar="FILE", help="The CSV file to write.")
@click.option(
    "--report",
    metavar="FOLDER",
    type=click.Path(file_okay=False),
    help="A folder for a report on the new rows, beside the model's own cohort.",
)
@_with_options(
    *(LabelSettings, GroupSettings, CallSettings, SurvivalSettings, QuerySettings, FileSettings, PreparationSettings),
    without=_PREPARED_AS_IN_THE_MODEL,
)
@click.option("--force", is_flag=True, help="Replace files that are no earlier prediction.")
def predict(model: str, out: str | None, report: str | None, force: bool, **given: object) -> None:
    """Give the rows of TABLE memberships in the clusters of MODEL.

    MODEL is the model.npz of `ssfcm cluster`. Columns are matched by name, and are transposed and prepared as they were
    then. Labels, if given, serve only to score the result. The error rate is by default the model's own.
    """
    if not (out or report):
        raise click.UsageError("Give --out FILE, --report FOLDER, or both.")
    from ssfcm.api import write_prediction
    from ssfcm.persistence.folders import check_inputs_are_safe, check_is_prediction
    from ssfcm.report.analysis.contents import PREDICTION_FILES

    options = PredictionSettings.parse(given)
    of_report = {"", "report.html", "answer.txt", *PREDICTION_FILES} - {"memberships.csv"}  # which is the same table
    if out and report and Path(out).resolve() in (Path(report, name).resolve() for name in of_report):
        raise click.UsageError(f"The report would replace {out}. Choose another --out.")
    if out:
        check_inputs_are_safe([Path(out)], [model, *options.input_files])
        if not force:
            check_is_prediction(Path(out))
    write_prediction(model, options, out, report, force, FigureStyle())
    if out:
        click.echo(f"Wrote {out}.")
    if report:
        click.echo(f"Open {Path(report, 'report.html')} to see more.")
