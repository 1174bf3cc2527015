from ssfcm.config.table import TableSettings
from ssfcm.data.groups import group_numbers
from ssfcm.data.table import held_out_groups, read_user_table
from ssfcm.moments import as_dense
from ssfcm.pipeline.running import cached_job
from ssfcm.pipeline.study.datasets import write_dataset
from ssfcm.pipeline.tasks import LoadTask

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
