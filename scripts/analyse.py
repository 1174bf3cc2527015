from pathlib import Path

from ssfcm.analysis.fitting import fit_analysis
from ssfcm.benchmark.analysis_task import AnalysisTask
from ssfcm.benchmark.digests import file_checksum
from ssfcm.benchmark.running import cached_job
from ssfcm.persistence.records import write_records

task, output = AnalysisTask.parse(snakemake.params.task), snakemake.output
with cached_job(snakemake.log[0], __file__, task.sources):
    points = fit_analysis(task.options, task.method, Path(output.checksums).parent)
    write_records(output.coordinates, "coordinates", [{"points": points}])
    write_records(output.checksums, "checksums", [{"sha256": file_checksum(path)} for path in output.files])
