import pytest

from ssfcm.cli.output import check_nothing_is_lost, staged
from ssfcm.errors import InputError


def test_only_an_earlier_result_is_replaced_unasked(tmp_path):
    (tmp_path / "report.html").touch()
    with pytest.raises(InputError, match="report.html would be replaced.*--force"):
        check_nothing_is_lost(tmp_path, [tmp_path / "report.html", tmp_path / "centres.csv"])
    (tmp_path / "model.npz").touch()
    (tmp_path / "findings.npz").touch()
    check_nothing_is_lost(tmp_path, [tmp_path / "report.html"])


def test_a_killed_run_is_cleared_away_and_a_live_one_is_left_alone(tmp_path):
    (tmp_path / ".partial-killed").mkdir()
    (tmp_path / ".running").touch()
    with staged(tmp_path) as stage:
        (stage / "first.csv").touch()
        with pytest.raises(InputError, match="Another run"), staged(tmp_path):
            pass
    assert [path.name for path in tmp_path.iterdir()] == ["first.csv"]
