from ssfcm.pipeline.job import cached_job
from ssfcm.pipeline.study.datasets import read_dataset
from ssfcm.pipeline.study.sampling import write_draws

job = snakemake.params.job
with cached_job(snakemake.log[0], __file__, job["sources"]):
    write_draws(snakemake.output[0], read_dataset(snakemake.input.data), job["protocol"], range(*job["repeats"]))
