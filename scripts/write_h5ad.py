from pathlib import Path

from ssfcm.api import read_result
from ssfcm.api.commands import copy_writer
from ssfcm.benchmark.publishing import keep_earlier_file, mark
from ssfcm.benchmark.targets import AnalysisTask
from ssfcm.benchmark.workers import logged_job

options = AnalysisTask.parse(snakemake.params.task).options
with logged_job(snakemake.log[0]):
    keep_earlier_file(snakemake.output.file, Path(snakemake.output.marker).parent)
    write_copy = copy_writer(options.model_copy(update={"write_h5ad": snakemake.output.file}))
    write_copy(read_result(snakemake.input.tables))
    mark(snakemake.output.marker)
