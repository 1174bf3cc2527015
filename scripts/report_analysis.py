from pathlib import Path

from ssfcm.analysis.drawing import draw_analysis
from ssfcm.report.style import FigureStyle
from ssfcm.study.job import logged_job, stamped

with logged_job(snakemake.log[0]), stamped(snakemake.output.stamp, snakemake.output.figures):
    folder = Path(snakemake.output.page).parent
    draw_analysis(folder, folder, FigureStyle(**snakemake.params.style))
