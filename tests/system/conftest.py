import pytest

from tests.system.tools import DOWNLOADING
from tests.workflow.project import Project


@pytest.fixture(scope="session")
def local_scores(tmp_path_factory):
    """The bytes of scores.csv from a plain run on this machine."""
    project = Project(tmp_path_factory.mktemp("local"), DOWNLOADING)
    project.run("tiny")
    scores = project.result("tiny/scores.csv").read_bytes()
    assert scores.count(b",ok") == 4
    return scores
