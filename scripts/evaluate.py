from pathlib import Path

from ssfcm.pipeline.job import logged_job, stamped
from ssfcm.pipeline.study.evaluating import evaluate_study

job = snakemake.params.job
with logged_job(snakemake.log[0]), stamped(snakemake.output.stamp, snakemake.output.tables):
    # The two differ when another workflow uses this one as a module, with a prefix.
    actual_paths = dict(zip(snakemake.params.planned_inputs, snakemake.input.cached, strict=True))
    evaluate_study(job["study"], job["layout"], actual_paths, Path(snakemake.output.scores).parent)
