from pathlib import Path

from ssfcm.pipeline.job import logged_job, stamped
from ssfcm.report.analysis.page import draw_analysis
from ssfcm.report.common.style import FigureStyle

with logged_job(snakemake.log[0]), stamped(snakemake.output.stamp, snakemake.output.figures):
    folder = Path(snakemake.output.page).parent
    draw_analysis(folder, folder, FigureStyle(**snakemake.params.style))
