from pathlib import Path

from ssfcm.pipeline.cache import Cache
from ssfcm.pipeline.running import cached_job
from ssfcm.pipeline.study.datasets import read_dataset
from ssfcm.pipeline.study.sampling import sample_block
from ssfcm.pipeline.tasks import SampleTask

task, cache = SampleTask.parse(snakemake.params.task), Cache(snakemake.params.cache)
with cached_job(snakemake.log[0], __file__, task.sources, cache.written):
    sample_block(task, cache, read_dataset(snakemake.input.data))
    Path(snakemake.output.receipt).touch()
