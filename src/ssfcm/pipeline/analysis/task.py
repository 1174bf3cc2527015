"""What the job that fits an analysis is told."""

from ssfcm.config.analysis import AnalysisSettings
from ssfcm.methods.method import Method
from ssfcm.pipeline.tasks import Task


class AnalysisTask(Task):
    options: AnalysisSettings
    method: Method
