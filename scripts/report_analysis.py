from pathlib import Path

from ssfcm.benchmark.running import logged_job, stamped
from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis.page import draw_analysis

with logged_job(snakemake.log[0]), stamped(snakemake.output.stamp, snakemake.output.figures):
    folder = Path(snakemake.output.page).parent
    answer = draw_analysis(folder, folder, FigureStyle.parse(snakemake.params.style))
    Path(snakemake.output.answer).write_text("\n".join(answer) + "\n", encoding="utf-8")
