from ssfcm.benchmark.workers import call

call(
    "ssfcm.benchmark.fitting:learn_block",
    snakemake.log[0],
    protocol=snakemake.params.protocol,
    learner=snakemake.params.learner,
    data=snakemake.input.data,
    draws=snakemake.input.draws,
    out=snakemake.output[0],
)
