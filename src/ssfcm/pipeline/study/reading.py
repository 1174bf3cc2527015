"""What the job that reads a user's table is told. It stands apart, so that a new option reruns no built-in data."""

from ssfcm.config.table import TableSettings
from ssfcm.pipeline.tasks import LoadTask


class TableTask(LoadTask):
    options: TableSettings
