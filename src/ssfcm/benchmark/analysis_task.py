"""What the job that fits an analysis is told."""

from ssfcm.benchmark.tasks import Task
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.methods.method import Method


class AnalysisTask(Task):
    options: AnalysisSettings
    method: Method
