from pathlib import Path

from ssfcm.config.analysis import PredictionSettings
from ssfcm.pipeline.analysis.prediction import predict_table
from ssfcm.pipeline.running import logged_job, stamped

output = snakemake.output
with logged_job(snakemake.log[0]), stamped(output.stamp, output.files):
    for options, path in zip(snakemake.params.tables, output.files, strict=True):
        predict_table(snakemake.input.model, PredictionSettings.parse(options), Path(path))
