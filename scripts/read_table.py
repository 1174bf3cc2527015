from ssfcm.data.table import read_user_table
from ssfcm.pipeline.job import cached_job
from ssfcm.pipeline.study.datasets import write_dataset
from ssfcm.pipeline.study.reading import TableTask

task = TableTask.parse(snakemake.params.task)
with cached_job(snakemake.log[0], __file__, task.sources):
    table = read_user_table(task.options)
    print("\n".join(f"{task.dataset}: {note}" for note in table.notes))
    write_dataset(snakemake.output.data, task.dataset, table.X, table.labels, table.notes)
