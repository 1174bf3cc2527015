from pathlib import Path

from ssfcm.benchmark.cache import Cache
from ssfcm.benchmark.datasets import read_dataset
from ssfcm.benchmark.running import cached_job
from ssfcm.benchmark.sampling import sample_block
from ssfcm.benchmark.tasks import SampleTask

task, cache = SampleTask.parse(snakemake.params.task), Cache(snakemake.params.cache)
with cached_job(snakemake.log[0], __file__, task.sources, cache.written):
    sample_block(task, cache, read_dataset(snakemake.input.data))
    Path(snakemake.output.receipt).touch()
