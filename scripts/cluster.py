from pathlib import Path

from ssfcm.pipeline.cache import Cache
from ssfcm.pipeline.running import cached_job
from ssfcm.pipeline.study.datasets import read_dataset
from ssfcm.pipeline.study.fitting import cluster_block
from ssfcm.pipeline.tasks import FitTask

task, cache = FitTask.parse(snakemake.params.task), Cache(snakemake.params.cache)
with cached_job(snakemake.log[0], __file__, task.sources, cache.written):
    cluster_block(task, cache, read_dataset(snakemake.input.data))
    Path(snakemake.output.receipt).touch()
