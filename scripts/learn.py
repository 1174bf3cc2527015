from pathlib import Path

from ssfcm.benchmark.cache import Cache
from ssfcm.benchmark.datasets import read_dataset
from ssfcm.benchmark.fitting import learn_block
from ssfcm.benchmark.running import cached_job
from ssfcm.benchmark.tasks import FitTask

task, cache = FitTask.parse(snakemake.params.task), Cache(snakemake.params.cache)
with cached_job(snakemake.log[0], __file__, task.sources, cache.written):
    learn_block(task, cache, read_dataset(snakemake.input.data))
    Path(snakemake.output.receipt).touch()
