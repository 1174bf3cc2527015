from pathlib import Path

from ssfcm.benchmark.cache import Cache
from ssfcm.benchmark.evaluating import evaluate_study
from ssfcm.benchmark.planning import EvaluateTask
from ssfcm.benchmark.running import logged_job, stamped

task, cache = EvaluateTask.parse(snakemake.params.task), Cache(snakemake.params.cache)
output = snakemake.output
with logged_job(snakemake.log[0]), stamped(output.stamp, [output.scores, output.comparison, *output.tables]) as files:
    files += evaluate_study(task, cache, snakemake.input.data, Path(output.scores).parent)
