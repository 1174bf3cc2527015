from ssfcm.benchmark.workers import call

call(
    "ssfcm.benchmark.evaluating:evaluate_study",
    snakemake.log[0],
    settings=snakemake.params.study,
    data_files=list(snakemake.input.data),
    cells=snakemake.params.cells,
    out=snakemake.output.findings,
)
