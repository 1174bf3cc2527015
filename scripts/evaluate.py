from pathlib import Path

from ssfcm.pipeline.cache import Cache
from ssfcm.pipeline.running import logged_job, stamped
from ssfcm.pipeline.study.evaluating import evaluate_study
from ssfcm.pipeline.study.planning import EvaluateTask

task, cache = EvaluateTask.parse(snakemake.params.task), Cache(snakemake.params.cache)
output = snakemake.output
with logged_job(snakemake.log[0]), stamped(output.stamp, [output.scores, output.comparison, *output.tables]) as files:
    files += evaluate_study(task, cache, snakemake.input.data, Path(output.scores).parent)
