from ssfcm.methods.estimators import import_class
from ssfcm.pipeline.job import cached_job
from ssfcm.pipeline.study.datasets import read_dataset
from ssfcm.pipeline.study.learning import learn_metrics
from ssfcm.pipeline.study.sampling import read_draws
from ssfcm.storage.records import write_records

job = snakemake.params.job
with cached_job(snakemake.log[0], __file__, job["sources"]):
    import_class(job["spec"]["class"])  # a broken installation fails the job, and is not cached as failed fits
    X, draws = read_dataset(snakemake.input.data).X, read_draws(snakemake.input.draws)
    write_records(snakemake.output[0], "metrics", learn_metrics(X, draws, job["features"], job["spec"]))
