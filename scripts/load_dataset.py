from ssfcm.data.builtin import load
from ssfcm.pipeline.job import cached_job
from ssfcm.pipeline.study.datasets import write_dataset

job = snakemake.params.job
with cached_job(snakemake.log[0], __file__, job["sources"]):
    X, labels, _ = load(job["name"], *snakemake.input)
    write_dataset(snakemake.output[0], job["name"], X, labels)
