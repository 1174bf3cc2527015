from pathlib import Path

from ssfcm.api import files_of_result, write_prediction
from ssfcm.benchmark.running import logged_job, stamped
from ssfcm.config.analysis import PredictionSettings
from ssfcm.config.figures import FigureStyle

output, params = snakemake.output, snakemake.params
with logged_job(snakemake.log[0]), stamped(output.stamp, output.files) as made:
    for options, path, (report, force) in zip(params.tables, output.files, params.reports, strict=True):
        is_ours = report is not None and Path(report) == Path(path).with_suffix("")
        settings, style = PredictionSettings.parse(options), FigureStyle.parse(params.style)
        write_prediction(snakemake.input.model, settings, path, report, force or is_ours, style)
        if is_ours:
            made += [file for file in files_of_result(Path(report), is_prediction=True) if file.is_file()]
