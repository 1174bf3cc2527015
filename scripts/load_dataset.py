from ssfcm.benchmark.datasets import write_dataset
from ssfcm.benchmark.running import cached_job
from ssfcm.benchmark.tasks import LoadTask
from ssfcm.data.builtin import load

task = LoadTask.parse(snakemake.params.task)
with cached_job(snakemake.log[0], __file__, task.sources):
    X, labels, _ = load(task.dataset, *snakemake.input.download)
    write_dataset(snakemake.output.data, task.dataset, X, labels)
