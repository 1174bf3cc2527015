from ssfcm.pipeline.running import cached_job
from ssfcm.pipeline.study.tables import store_table
from ssfcm.pipeline.tasks import LoadTask

task = LoadTask.parse(snakemake.params.task)
with cached_job(snakemake.log[0], __file__, task.sources):
    store_table(task, snakemake.output.data)
