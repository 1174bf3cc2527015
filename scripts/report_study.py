from pathlib import Path

from ssfcm.config.figures import FigureStyle
from ssfcm.pipeline.running import logged_job, stamped
from ssfcm.report.study_page import write_study_report

published, style = Path(__file__).parents[1] / "data/published", FigureStyle.parse(snakemake.params.style)
with logged_job(snakemake.log[0]), stamped(snakemake.output.stamp, snakemake.output.figures) as files:
    files += write_study_report(snakemake.input.findings, published, Path(snakemake.output.page).parent, style)
