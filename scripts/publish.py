from ssfcm.benchmark.publishing import publish
from ssfcm.benchmark.workers import logged_job

with logged_job(snakemake.log[0]):
    publish(snakemake.input, snakemake.output.marker, snakemake.params.kind)
