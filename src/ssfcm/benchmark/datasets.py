"""What step 1 leaves: a checked table with a class code per row."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ssfcm.persistence.records import read_records, write_records
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError
from ssfcm.utils.moments import Table, dense


@dataclass(frozen=True)
class StudyData:
    """`truth` indexes `classes`, with -1 where a row's class is unknown. `notes` say what reading changed."""

    X: Matrix
    truth: Indices
    classes: list[str]
    notes: list[str]
    groups: Indices | None = None  # rows with the same number are held out together
    batch: Indices | None = None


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
    write_records(path, "data set", [vars(StudyData(dense(X), truth, classes, list(notes), groups, batch))])


def read_dataset(path: str | Path) -> StudyData:
    return StudyData(**read_records(path, "data set")[0])
