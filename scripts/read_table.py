from ssfcm.benchmark.datasets import write_dataset
from ssfcm.benchmark.running import cached_job
from ssfcm.benchmark.tasks import LoadTask
from ssfcm.config.table import TableSettings
from ssfcm.io.groups import group_numbers
from ssfcm.io.table import held_out_groups, read_user_table
from ssfcm.utils.moments import as_dense

task = LoadTask.parse(snakemake.params.task)
with cached_job(snakemake.log[0], __file__, task.sources):
    options = TableSettings.parse(task.options)
    table = read_user_table(options, row_wise=True)
    groups, cautions = held_out_groups(table, options)
    notes = [*table.notes, *table.warnings, *cautions]
    print("\n".join(f"{task.dataset}: {note}" for note in notes))
    remedy = "Choose genes with `columns`, since `top_features` comes later, or use a `layer` of obsm"
    X = as_dense(table.X, "A study", remedy)
    design = group_numbers(groups), group_numbers(table.batches)
    write_dataset(snakemake.output.data, task.dataset, X, table.labels, notes, *design)
