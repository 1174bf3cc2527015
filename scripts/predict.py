from pathlib import Path

from ssfcm.api.commands import predict
from ssfcm.benchmark.publishing import keep_earlier_file, mark
from ssfcm.benchmark.workers import logged_job
from ssfcm.config.analysis import PredictionSettings
from ssfcm.config.figures import FigureStyle

output, params = snakemake.output, snakemake.params
with logged_job(snakemake.log[0]):
    model, report = f"{snakemake.input.tables}/model.npz", str(Path(output.page).parent) if output.page else None
    options, style = PredictionSettings.parse(params.options), FigureStyle.parse(params.figures)
    keep_earlier_file(output.file, Path(output.marker).parents[1])
    predict(model, options, output.file, report, style, params.force)
    mark(output.marker)
