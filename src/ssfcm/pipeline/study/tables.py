"""Step 1 for a user's own table."""

from pathlib import Path

from ssfcm.data.groups import group_numbers
from ssfcm.data.table import held_out_groups, read_user_table
from ssfcm.pipeline.study.datasets import write_dataset
from ssfcm.pipeline.study.reading import TableTask


def store_table(task: TableTask, path: str | Path) -> None:
    table = read_user_table(task.options)
    groups, cautions = held_out_groups(table, task.options)
    notes = [*table.notes, *cautions]
    print("\n".join(f"{task.dataset}: {note}" for note in notes))
    write_dataset(path, task.dataset, table.X, table.labels, notes, group_numbers(groups), group_numbers(table.batches))
