from ssfcm.estimators import import_class
from ssfcm.study.datasets import read_dataset
from ssfcm.study.job import cached_job
from ssfcm.study.learning import learn_metrics
from ssfcm.study.records import write_records
from ssfcm.study.sampling import read_draws

job = snakemake.params.job
with cached_job(snakemake.log[0], __file__, job["sources"]):
    import_class(job["spec"]["class"])  # a broken installation fails the job, and is not cached as failed fits
    X, draws = read_dataset(snakemake.input.data).X, read_draws(snakemake.input.draws)
    write_records(snakemake.output[0], "metrics", learn_metrics(X, draws, job["features"], job["spec"]))
