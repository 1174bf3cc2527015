"""Step 1: a checked table, with a class code for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ssfcm.benchmark.tasks import LoadTask
from ssfcm.config.table import TableSettings
from ssfcm.data.builtin import load
from ssfcm.persistence.records import read_records, write_records
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError
from ssfcm.utils.moments import Table, as_dense, dense


@dataclass(frozen=True)
class StudyData:
    """`truth` indexes `classes`, with -1 where a row's class is unknown. `notes` say what reading changed."""

    name: str
    X: Matrix
    truth: Indices
    classes: list[str]
    notes: list[str]
    groups: Indices | None = None  # rows with the same number are held out together
    batch: Indices | None = None


def load_dataset(settings: object, downloads: Sequence[str], out: str) -> None:
    task = LoadTask.parse(settings)
    if task.options is None:
        write_dataset(out, task.name, *load(task.name, *map(Path, downloads))[:2])
        return
    from ssfcm.io.groups import group_numbers  # the readers are slow to load
    from ssfcm.io.table import held_out_groups, read_user_table

    options = TableSettings.parse(task.options)
    table = read_user_table(options, row_wise=True)
    groups, cautions = held_out_groups(table, options)
    notes = [*table.notes, *table.warnings, *cautions]
    for note in notes:
        print(f"{task.name}: {note}")
    remedy = "Choose genes with `columns`, since `top_features` comes later, or use a `layer` of obsm"
    X = as_dense(table.X, "A study", remedy)
    task.check_sources()
    write_dataset(out, task.name, X, table.labels, notes, group_numbers(groups), group_numbers(table.batches))


def write_dataset(
    path: str | Path,
    name: str,
    X: Table,
    labels: Any,
    notes: Sequence[str] = (),
    groups: Indices | None = None,
    batch: Indices | None = None,
) -> None:
    """Store a table whose `labels` are strings, or None where unknown."""
    classes = sorted({str(label) for label in labels if label is not None})
    if len(classes) < 2:
        raise InputError(
            f"Data set '{name}' has {len(classes)} labelled class(es), and a study needs two or more to score against. "
            "Check its `label_column` or `labels`."
        )
    code_of = {label: code for code, label in enumerate(classes)}
    truth = np.array([-1 if label is None else code_of[str(label)] for label in labels])
    write_records(path, "data set", [vars(StudyData(name, dense(X), truth, classes, list(notes), groups, batch))])


def read_dataset(path: str | Path) -> StudyData:
    return StudyData(**read_records(path, "data set")[0])
