import pytest
from threadpoolctl import threadpool_limits

from ssfcm.learners import pairs


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    """Threads only slow these tiny matrix products down."""
    with threadpool_limits(1):
        yield


@pytest.fixture(params=["one block", "many blocks"])
def _any_blocks(request, monkeypatch):
    if request.param == "many blocks":
        monkeypatch.setattr(pairs, "BLOCK_SIZE", 1)
        monkeypatch.setattr(pairs, "MIN_BLOCK_ROWS", 4)
