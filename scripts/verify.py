from ssfcm.benchmark.publishing import check_each_method_ran
from ssfcm.benchmark.workers import logged_job

with logged_job(snakemake.log[0]):
    check_each_method_ran(snakemake.input.summary)
