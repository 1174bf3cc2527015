"""What step 5 is told: the study, and where its fits are cached."""

from ssfcm.config.base import Settings
from ssfcm.evaluation.study import Study
from ssfcm.pipeline.tasks import CachedMethod, Features


class Layout(Settings):
    """The series of one data set."""

    draws: str
    features: Features
    methods: dict[str, CachedMethod]


class EvaluateTask(Settings):
    study: Study
    layouts: dict[str, Layout]
