from pathlib import Path

from ssfcm.api import read_result
from ssfcm.benchmark.workers import logged_job
from ssfcm.config.figures import FigureStyle

with logged_job(snakemake.log[0]):
    style = FigureStyle.parse(snakemake.params.figures)
    read_result(snakemake.input.tables).write_report(Path(snakemake.output[0]), style)
