from pathlib import Path

from ssfcm.benchmark.workers import logged_job
from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis.page import draw_analysis

with logged_job(snakemake.log[0]):
    folder = Path(snakemake.output[0])
    answer = draw_analysis(Path(snakemake.input.tables), folder, FigureStyle.parse(snakemake.params.figures))
    (folder / "answer.txt").write_text("\n".join(answer) + "\n", encoding="utf-8")
