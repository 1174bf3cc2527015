import gzip
import os
import tracemalloc

import pytest

from ssfcm.io.source import read_bytes, text_lines
from ssfcm.utils.errors import InputError


@pytest.mark.parametrize("text", ["µ,€\ns0,?\n", "a,±\ns0,1\ns1,-2.5\ns2,?\n", "Åse\t‰\ns0\t-2.5\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_a_table_that_looks_nothing_like_prose_keeps_its_text(text, encoding):
    notes = []
    assert text_lines("a.csv", text.encode(encoding), None, notes).read() == text
    assert len(notes) == (encoding == "cp1252")


@pytest.mark.parametrize("saved_as", ["cp1250", "utf-8-sig", "utf-16"])
def test_a_named_encoding_holds_unless_there_is_a_byte_order_mark(saved_as):
    assert text_lines("a.csv", "Łódź,1\n".encode(saved_as), "cp1250", []).read() == "Łódź,1\n"


def test_a_stray_nul_is_not_taken_for_utf16():
    with pytest.raises(InputError, match="NUL"):
        text_lines("a.csv", b"a,b\n1,\x002\n3,44\n", None, [])


def test_a_pipe_is_decompressed():
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(b"1,2\n"))
    os.close(writer)
    assert read_bytes(f"/dev/fd/{reader}") == b"1,2\n"
    os.close(reader)


def test_a_small_file_reserves_little_memory(tmp_path):
    (tmp_path / "a.csv").write_text("1,2\n")
    tracemalloc.start()
    read_bytes(str(tmp_path / "a.csv"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**25
