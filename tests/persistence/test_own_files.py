import pytest

from ssfcm.persistence.own_files import OwnFiles
from ssfcm.utils.errors import InputError


def write(own, **files):
    with own.staged() as stage:
        for name, text in files.items():
            (stage / name).write_text(text)


def texts(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("[!.]*") if path.is_file()}


def test_only_our_unchanged_files_are_replaced_or_removed(tmp_path):
    own = OwnFiles(tmp_path, "result")
    write(own, same="1", edited="1", outdated="1", outdated_but_edited="1")
    for name in ("edited", "outdated_but_edited", "added"):
        (tmp_path / name).write_text("mine")
    own.check(["same", "new"])
    for name in ("edited", "added"):
        with pytest.raises(InputError, match=name):
            own.check([name])
    with pytest.raises(InputError, match="same"):
        OwnFiles(tmp_path, "study").check(["same"])
    write(own, same="2", edited="2")
    mine = dict.fromkeys(["kept/1/edited", "outdated_but_edited", "added"], "mine")
    assert texts(tmp_path) == {"same": "2", "edited": "2"} | mine


def test_with_damaged_checksums_nothing_is_ours(tmp_path):
    own = OwnFiles(tmp_path, "result")
    write(own, table="1")
    own.checksum_file.write_text("{")
    assert own.foreign(["table", "absent"]) == ["table"]


def test_files_are_staged_with_the_rights_of_any_new_folder(tmp_path):
    with OwnFiles(tmp_path / "out", "result").staged() as stage:
        assert stage.stat().st_mode == (tmp_path / "out").stat().st_mode


def test_a_killed_run_is_cleared_away_and_a_live_one_is_left_alone(tmp_path):
    own = OwnFiles(tmp_path, "result")
    (tmp_path / ".partial-stage").mkdir()
    (tmp_path / ".partial-stage/half").touch()
    (tmp_path / ".running").touch()
    with own.staged() as stage:
        (stage / "first.csv").touch()
        with pytest.raises(InputError, match="Another run"), own.staged():
            pass
    assert {path.name for path in tmp_path.iterdir()} == {"first.csv", own.checksum_file.name}


def test_no_file_is_published_unless_its_checksum_can_be(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("ssfcm.persistence.own_files.write_text", full_disk)
    with pytest.raises(OSError, match="No space"), OwnFiles(tmp_path, "study").staged() as stage:
        (stage / "scores.csv").write_text("ours")
    assert not (tmp_path / "scores.csv").exists()
