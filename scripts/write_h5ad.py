from pathlib import Path

from ssfcm.pipeline.analysis.fitting import write_copy
from ssfcm.pipeline.analysis.task import AnalysisTask
from ssfcm.pipeline.running import logged_job, stamped
from ssfcm.storage.records import read_records

options, stamp = AnalysisTask.parse(snakemake.params.task).options, snakemake.output.stamp
with logged_job(snakemake.log[0]), stamped(stamp):
    (coordinates,) = read_records(snakemake.input.coordinates, "coordinates")
    write_copy(options, Path(stamp).parent, coordinates["points"], snakemake.params.h5ad)
