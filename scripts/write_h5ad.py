from ssfcm.api import read_result
from ssfcm.api.commands import copy_writer
from ssfcm.benchmark.publishing import mark
from ssfcm.benchmark.targets import AnalysisTask
from ssfcm.benchmark.workers import logged_job

options = AnalysisTask.parse(snakemake.params.task).options
with logged_job(snakemake.log[0]):
    write_copy = copy_writer(options.model_copy(update={"write_h5ad": snakemake.output.h5ad}))
    write_copy(read_result(snakemake.input.tables))
    mark(snakemake.output.marker)
