from pathlib import Path

from ssfcm.pipeline.job import logged_job, stamped
from ssfcm.pipeline.study.verifying import check_every_method_ran

with logged_job(snakemake.log[0]), stamped(snakemake.output.stamp):
    check_every_method_ran(Path(snakemake.input.summary))
