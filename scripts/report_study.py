from pathlib import Path

from ssfcm.benchmark.workers import call

call(
    "ssfcm.report.study_page:write_study_report",
    snakemake.log[0],
    findings=snakemake.input.findings,
    published=Path(__file__).parents[1] / "data/published",
    folder=snakemake.output[0],
    figures=snakemake.params.figures,
)
