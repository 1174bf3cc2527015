import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssfcm.persistence.files import DamagedFileError, read_archive, write_archive, written_whole
from ssfcm.utils.errors import InputError


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("earlier")
    with pytest.raises(OSError, match="full"), written_whole(path) as partial:
        partial.write_text("half")
        raise OSError("full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@given(st.data())
def test_a_changed_byte_is_noticed_or_harmless(tmp_path, data):
    path, values = tmp_path / "a.npz", np.arange(200.0)
    write_archive(path, "test", 1, {"a": 1}, {"values": values})
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    try:
        facts, arrays = read_archive(path, "test", 1)
    except DamagedFileError as error:
        assert str(path) in str(error)
    else:
        assert facts == {"a": 1}
        np.testing.assert_array_equal(arrays["values"], values)


def test_a_newer_format_or_another_kind_is_refused(tmp_path):
    write_archive(tmp_path / "a.npz", "model", 2, None, {})
    with pytest.raises(InputError, match="version 2.*Upgrade"):
        read_archive(tmp_path / "a.npz", "model", 1)
    with pytest.raises(InputError, match="model file, but a draws file"):
        read_archive(tmp_path / "a.npz", "draws", 2)
