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
    ComparisonSettings,
    FitSettings,
    KnowledgeSettings,
    OutputSettings,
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

_MAIN = ("out", "report", "label_column", "labels", "clusters", "columns", "transpose", "help")
_SECTIONS: dict[str, tuple[type[Settings], ...]] = {
    "What you know of the rows": (LabelSettings, PairSettings, GroupSettings),
    "What you know of the classes": (KnowledgeSettings,),
    "The fit and its tests": (FitSettings,),
    "Rounds of checking": (RoundSettings,),
    "Reading the file": (FileSettings, QuerySettings),
    "Preparing the table, in this order": (PreparationSettings,),
    "Conditions and survival": (ComparisonSettings, SurvivalSettings),
}
_PREPARED_AS_IN_THE_MODEL = PreparationSettings.model_fields.keys() - {"sample_sheet", "average_by"}


class _Sectioned(click.Command):
    """Its help lists the options in sections, with those that most users need first."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {each.name: record for each in self.get_params(ctx) if (record := each.get_help_record(ctx))}
        names = {
            title: [name for group in groups for name in group.model_fields] for title, groups in _SECTIONS.items()
        }
        for title, section in {"Main options": _MAIN, **names, "Output": list(records)}.items():
            if own := [records.pop(name) for name in section if name in records]:
                with formatter.section(title):
                    formatter.write_dl(own)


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


@click.command(cls=_Sectioned)
@click.argument("table")
@click.option("--out", required=True, metavar="DIR", type=click.Path(file_okay=False), help="The folder to write to.")
@_with_options(
    LabelSettings, PairSettings, GroupSettings, FitSettings, RoundSettings, FileSettings, PreparationSettings
)
@_with_options(KnowledgeSettings, ComparisonSettings, SurvivalSettings, OutputSettings)
@click.option("--figure-width", metavar="MM", type=click.FloatRange(80, 1000), help="The width of every figure.")
@click.option(
    "--figure-format",
    "formats",
    multiple=True,
    type=click.Choice(["png", "pdf", "svg"], case_sensitive=False),
    help="A format for the figures; repeat it for several. [default: png, pdf]",
)
@click.option(
    "--force", is_flag=True, help="Write where files that ssfcm did not write are in the way, and keep those."
)
def cluster(out: str, force: bool, figure_width: float | None, formats: tuple[str, ...], **given: object) -> None:
    """Cluster the rows of TABLE, guided by any labels, pairs, markers or reference.

    Writes memberships.csv, report.html, model.npz and more. TABLE may be CSV, TSV or other text, gzipped or not, a
    workbook, Parquet, GCT, ARFF, h5ad or Cell Ranger's matrix.
    """
    options, folder = AnalysisSettings.parse(given), Path(out)
    style = FigureStyle.parse(
        {"width_mm": figure_width, "formats": list(dict.fromkeys(formats or FigureStyle().formats))}
    )
    from ssfcm.api import commands

    commands.cluster(options, commands.method_of(options), folder, style, force, _next_command(folder))
    click.echo(f"Open {folder / 'report.html'} to see more.")


def _next_command(folder: Path) -> list[str]:
    """The running command, with this result's form in the place of any earlier one."""
    from ssfcm.analysis.rounds import is_form

    context = click.get_current_context()
    given: dict[str, Any] = context.params | {"previous": None, "force": None}
    given["labels"] = [*(path for path in given["labels"] if not is_form(path)), folder / "check_next.csv"]
    words = ["ssfcm", "cluster", given["table"]]
    for option in (each for each in context.command.params if isinstance(each, click.Option)):
        value = given[str(option.name)]
        if isinstance(value, bool):
            words.append(option.opts[0] if value else option.secondary_opts[0])
        elif value is not None:
            words += [word for each in (value if option.multiple else [value]) for word in (option.opts[0], str(each))]
    return words


@click.command(cls=_Sectioned)
@click.argument("table")
@_with_options(LabelSettings, PairSettings, GroupSettings, FileSettings, PreparationSettings, without=["top_features"])
@_with_options(KnowledgeSettings)
def check(**given: object) -> None:
    """Show how TABLE is read, without clustering it."""
    from ssfcm.analysis.inputs import preview, read_table
    from ssfcm.utils.progress import say

    table, _, _, cautions = read_table(AnalysisSettings.parse(given))
    say([*table.notes, *(f"Warning: {caution}" for caution in cautions), *preview(table)])


@click.command(cls=_Sectioned)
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
@click.option("--force", is_flag=True, help="Overwrite files that ssfcm did not write.")
def predict(model: str, out: str | None, report: str | None, force: bool, **given: object) -> None:
    """Give the rows of TABLE memberships in the clusters of MODEL.

    MODEL is the model.npz of `ssfcm cluster`. Columns are matched by name, and are transposed and prepared as they were
    then. Labels, if given, serve only to score the result. The error rate is by default the model's own.
    """
    if not (out or report):
        raise click.UsageError("Give --out FILE, --report FOLDER, or both.")
    from ssfcm.api import commands

    commands.predict(model, PredictionSettings.parse(given), out, report, FigureStyle(), force)
    if out:
        click.echo(f"Wrote {out}.")
    if report:
        click.echo(f"Open {Path(report, 'report.html')} to see more.")
