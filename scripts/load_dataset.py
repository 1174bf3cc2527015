from ssfcm.data.builtin import load
from ssfcm.study.datasets import write_dataset
from ssfcm.study.job import cached_job

job = snakemake.params.job
with cached_job(snakemake.log[0], __file__, job["sources"]):
    X, labels, _ = load(job["name"], *snakemake.input)
    write_dataset(snakemake.output[0], job["name"], X, labels)
