import pytest

from ssfcm.api import result_folder
from ssfcm.persistence.folders import staged
from ssfcm.utils.errors import InputError


def test_only_an_earlier_result_is_replaced_unasked(tmp_path):
    (tmp_path / "report.html").touch()
    with pytest.raises(InputError, match="report.html would be replaced.*--force"), result_folder(tmp_path, [], False):
        pass
    (tmp_path / "figures").mkdir()
    for name in ("model.npz", "findings.npz", "figures/map.png", "figures/mine.png"):
        (tmp_path / name).touch()
    with result_folder(tmp_path, [], False) as stage:
        (stage / "figures").mkdir()
        (stage / "figures/map.svg").touch()
    assert sorted(path.name for path in tmp_path.glob("figures/*")) == ["map.svg", "mine.png"]


def test_a_killed_run_is_cleared_away_and_a_live_one_is_left_alone(tmp_path):
    (tmp_path / ".partial-killed").mkdir()
    (tmp_path / ".running").touch()
    with staged(tmp_path) as stage:
        (stage / "first.csv").touch()
        with pytest.raises(InputError, match="Another run"), staged(tmp_path):
            pass
    assert [path.name for path in tmp_path.iterdir()] == ["first.csv"]
