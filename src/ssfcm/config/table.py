"""The options for reading and preparing a table, declared once for the command line and the config schema."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ssfcm.errors import InputError, unknown_name

FILE: dict[str, Any] = {"type": "string", "minLength": 1}
FLAG: dict[str, Any] = {"type": "boolean"}
NUMBER: dict[str, Any] = {"type": "number"}
TEXT: dict[str, Any] = {"type": "string"}
NAME: dict[str, Any] = {"type": ["string", "integer"]}  # YAML reads a column's position as an integer
LIST: dict[str, Any] = {"type": ["array", "string", "number"], "items": {"type": ["string", "number"]}}


@dataclass(frozen=True)
class Option:
    """`name` is the config key; with hyphens for underscores it is the flag."""

    name: str
    schema: Mapping[str, Any]
    metavar: str | None
    help: str
    default: Any = None


def whole(minimum: int) -> dict[str, Any]:
    return {"type": "integer", "minimum": minimum}


TABLE = Option("table", FILE, "TABLE", "The table to read.")
FILE_OPTIONS = (
    Option("transpose", FLAG, None, "Cluster the file's columns, not its rows.", False),
    Option("sheet", NAME, "NAME", "The sheet of a workbook, by name or number."),
    Option("header_row", whole(0), "N", "The line that holds the column names; 0 if none does."),
    Option("header_shift", {"enum": [-1, 0, 1]}, None, "Move the column names one place left (-1) or right (1)."),
    Option("separator", TEXT, "CHAR", "What separates the cells: a character, 'tab' or 'space'."),
    Option("decimal", {"enum": [".", ","]}, None, "The decimal mark."),
    Option("encoding", TEXT, "NAME", "The text encoding, such as cp1250."),
    Option("missing_words", LIST, "WORDS", "Further spellings of a missing value, such as ND or -999."),
    Option("id_column", NAME, "NAME", "The column that names the rows, or 'none'."),
    Option("annotation_columns", LIST, "NAMES", "Columns to carry along and not cluster."),
)
LABEL_OPTIONS = (
    Option("label_column", NAME, "NAME", "The column of labels, blank where unknown; in --labels if that is given."),
    Option("labels", FILE, "FILE", "Labels in a file: a table of id and label, a CLS file, or gene sets (GMT)."),
)
PREPARATION_OPTIONS = (
    Option("columns", LIST, "NAMES", "The columns to cluster: names, positions, FIRST:LAST, or patterns with *."),
    Option("where", LIST, "TEST", "Keep only the rows that pass a test, such as 'tissue=liver' or 'age>=40'."),
    Option("floor", NUMBER, "X", "Raise lower values to X."),
    Option("ceiling", NUMBER, "X", "Lower higher values to X."),
    Option("log", {"enum": [2, 10, "e"]}, None, "Take logarithms to this base."),
    Option("log_offset", NUMBER, "X", "Add X before taking logarithms."),
    Option("sample_sheet", FILE, "FILE", "Average replicates by a table of sample and group."),
    Option("repeated_ids", {"enum": ["keep", "average"]}, None, "What to do with rows that share an id.", "keep"),
    Option(
        "missing",
        {"enum": ["fill", "drop", "refuse"]},
        None,
        "For a row with missing values: fill in the column's median (if it has at least half of its values), "
        "drop the row, or stop.",
        "fill",
    ),
    Option("min_range", NUMBER, "X", "Drop the rows whose highest and lowest values differ by less than X."),
    Option(
        "scale", {"enum": ["none", "rows", "columns", "both"]}, None, "Scale to mean 0, standard deviation 1.", "none"
    ),
    Option("top_features", whole(1), "N", "Keep the N features with the largest variance."),
)
TABLE_OPTIONS = (TABLE, *LABEL_OPTIONS, *FILE_OPTIONS, *PREPARATION_OPTIONS)


def schema_of(declared: Iterable[Option]) -> dict[str, Any]:
    """The JSON schema of a config entry that takes these options."""
    properties = {option.name: {**option.schema, "description": option.help} for option in declared}
    return {"type": "object", "additionalProperties": False, "required": ["table"], "properties": properties}


TABLE_SCHEMA = schema_of(TABLE_OPTIONS)


def input_files(options: Mapping[str, Any]) -> list[str]:
    """Every file that an entry under `datasets:` or `analyses:` reads."""
    return [str(options[key]) for key in ("table", "labels", "sample_sheet", "pairs") if options.get(key)]


def with_defaults(options: Mapping[str, Any], declared: Iterable[Option] = TABLE_OPTIONS) -> dict[str, Any]:
    """A value for each declared option: lists as lists of text, names and paths as text. Other keys are left out."""
    values = {}
    for option in declared:
        value = options.get(option.name)
        if option.schema is LIST:
            items = [] if value is None else value if isinstance(value, list | tuple) else [value]
            value = [str(item) for item in items]
        elif value is None:
            value = option.default
        elif option.schema is NAME or option.schema is FILE:
            value = str(value)
        elif value not in option.schema.get("enum", [value]):
            raise InputError(unknown_name(f"value of {option.name}", value, option.schema["enum"]))
        values[option.name] = value
    return values
