from pathlib import Path

from ssfcm.analysis.fitting import write_copy
from ssfcm.benchmark.analysis_task import AnalysisTask
from ssfcm.benchmark.running import logged_job, stamped
from ssfcm.persistence.records import read_records

options, stamp = AnalysisTask.parse(snakemake.params.task).options, snakemake.output.stamp
with logged_job(snakemake.log[0]), stamped(stamp):
    (coordinates,) = read_records(snakemake.input.coordinates, "coordinates")
    write_copy(options, Path(stamp).parent, coordinates["points"], snakemake.params.h5ad)
