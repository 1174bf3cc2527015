from pathlib import Path

from ssfcm.analysis.fitting import write_copy
from ssfcm.benchmark.publishing import mark
from ssfcm.benchmark.targets import AnalysisTask
from ssfcm.benchmark.workers import logged_job
from ssfcm.persistence.records import read_records

options, folder = AnalysisTask.parse(snakemake.params.task).options, Path(snakemake.input.tables)
with logged_job(snakemake.log[0]):
    (coordinates,) = read_records(folder / ".coordinates", "coordinates")
    write_copy(options, folder, coordinates["points"], snakemake.output.h5ad)
    mark(snakemake.output.marker)
