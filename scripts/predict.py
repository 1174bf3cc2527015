from pathlib import Path

from ssfcm.api.commands import predict
from ssfcm.benchmark.publishing import mark
from ssfcm.benchmark.workers import logged_job
from ssfcm.config.analysis import PredictionSettings
from ssfcm.config.figures import FigureStyle

output, params = snakemake.output, snakemake.params
with logged_job(snakemake.log[0]):
    model, report = f"{snakemake.input.tables}/model.npz", str(Path(output.page).parent) if output.page else None
    options, style = PredictionSettings.parse(params.options), FigureStyle.parse(params.figures)
    predict(model, options, output.memberships, report, style, params.force)
    mark(output.marker)
