from ssfcm.pipeline.job import cached_job
from ssfcm.pipeline.study.reading import TableTask
from ssfcm.pipeline.study.tables import store_table

task = TableTask.parse(snakemake.params.task)
with cached_job(snakemake.log[0], __file__, task.sources):
    store_table(task, snakemake.output.data)
