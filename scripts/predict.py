from pathlib import Path

from ssfcm.api import write_prediction
from ssfcm.benchmark.publishing import mark
from ssfcm.benchmark.workers import logged_job
from ssfcm.config.analysis import PredictionSettings
from ssfcm.config.figures import FigureStyle

output, params = snakemake.output, snakemake.params
with logged_job(snakemake.log[0]):
    model, report = f"{snakemake.input.tables}/model.npz", str(Path(output.page).parent) if output.page else None
    options, style = PredictionSettings.parse(params.options), FigureStyle.parse(params.figures)
    write_prediction(model, options, output.memberships, report, params.force, style)
    mark(output.marker)
