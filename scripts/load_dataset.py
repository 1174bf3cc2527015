from ssfcm.data.builtin import load
from ssfcm.pipeline.running import cached_job
from ssfcm.pipeline.study.datasets import write_dataset
from ssfcm.pipeline.tasks import LoadTask

task = LoadTask.parse(snakemake.params.task)
with cached_job(snakemake.log[0], __file__, task.sources):
    X, labels, _ = load(task.dataset, *snakemake.input.download)
    write_dataset(snakemake.output.data, task.dataset, X, labels)
