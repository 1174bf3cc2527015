from pathlib import Path

from ssfcm.pipeline.job import logged_job, stamped
from ssfcm.report.common.style import FigureStyle
from ssfcm.report.study_page import write_study_report

published = Path(__file__).parents[1] / "data/published"
with logged_job(snakemake.log[0]), stamped(snakemake.output.stamp, snakemake.output.figures):
    write_study_report(
        snakemake.input.findings, published, snakemake.output.page, FigureStyle(**snakemake.params.style)
    )
