"""Step 1 for a user's own table."""

from pathlib import Path

from ssfcm.config.table import TableSettings
from ssfcm.data.groups import group_numbers
from ssfcm.data.table import held_out_groups, read_user_table
from ssfcm.moments import as_dense
from ssfcm.pipeline.study.datasets import write_dataset
from ssfcm.pipeline.tasks import LoadTask


def store_table(task: LoadTask, path: str | Path) -> None:
    options = TableSettings.parse(task.options)
    table = read_user_table(options, row_wise=True)
    groups, cautions = held_out_groups(table, options)
    notes = [*table.notes, *table.warnings, *cautions]
    print("\n".join(f"{task.dataset}: {note}" for note in notes))
    X = as_dense(
        table.X, "A study", "Choose genes with `columns`, since `top_features` comes later, or use a `layer` of obsm"
    )
    write_dataset(path, task.dataset, X, table.labels, notes, group_numbers(groups), group_numbers(table.batches))
