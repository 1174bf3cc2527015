from pathlib import Path

from ssfcm.api.pipeline import run_analysis
from ssfcm.benchmark.targets import AnalysisTask
from ssfcm.benchmark.workers import logged_job

task, folder = AnalysisTask.parse(snakemake.params.task), Path(snakemake.output.tables)
with logged_job(snakemake.log[0]):
    run_analysis(task.options, task.method).write_tables(folder)
    task.check_sources()
