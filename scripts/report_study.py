from pathlib import Path

from ssfcm.benchmark.running import logged_job, stamped
from ssfcm.config.figures import FigureStyle
from ssfcm.report.study_page import write_study_report

published, style = Path(__file__).parents[1] / "data/published", FigureStyle.parse(snakemake.params.style)
output = snakemake.output
with logged_job(snakemake.log[0]), stamped(output.stamp, [output.page, output.answer, *output.figures]) as files:
    files += write_study_report(snakemake.input.findings, published, Path(output.page).parent, style)
