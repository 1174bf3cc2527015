from pathlib import Path

from ssfcm.analysis.fitting import fit_analysis
from ssfcm.benchmark.targets import AnalysisTask
from ssfcm.benchmark.workers import logged_job
from ssfcm.persistence.records import write_records

task, folder = AnalysisTask.parse(snakemake.params.task), Path(snakemake.output.tables)
with logged_job(snakemake.log[0]):
    points = fit_analysis(task.options, task.method, folder)
    write_records(folder / ".coordinates", "coordinates", [{"points": points}])
    task.check_sources()
