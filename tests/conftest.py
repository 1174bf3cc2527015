import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def undrawn(monkeypatch):
    """For tests of the command that look at no figure or page."""
    monkeypatch.setattr("ssfcm.report.analysis.page.draw_report", lambda *_: None)
