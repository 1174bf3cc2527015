import pytest

from ssfcm.benchmark import digests
from ssfcm.benchmark.running import stamped


@pytest.fixture
def digest_after(tmp_path, monkeypatch):
    files = {
        "script.py": "import json",
        "ourlab/__init__.py": "from .models import Mine",
        "ourlab/models.py": "import numpy\nfrom . import maths\ndef fit():\n    import beside",
        "ourlab/maths.py": "",
        "ourlab/unused.py": "",
        "beside.py": "import bigtable",
        "bigtable.py": "",  # as `pip install --target` leaves a package
        "bigtable-1.0.dist-info/RECORD": "bigtable.py,,",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)

    def digest_after(edited=None):
        if edited:
            (tmp_path / edited).write_text(files[edited] + "\nedited = True")
        for cached in (digests._read_module, digests._source_file, digests._is_installed):
            cached.cache_clear()
        return digests.code_digest(digests.code_files(tmp_path / "script.py", ["ourlab.Mine"]))

    return digest_after


@pytest.mark.parametrize(
    "edited", ["script.py", "ourlab/models.py", "ourlab/maths.py", "beside.py", "ourlab/unused.py", "bigtable.py"]
)
def test_a_digest_covers_just_what_is_imported(digest_after, edited):
    assert (digest_after() == digest_after(edited)) == (edited in ("ourlab/unused.py", "bigtable.py"))


def test_a_new_stamp_removes_only_what_the_old_one_listed(tmp_path):
    figure, users = tmp_path / "a.pdf", tmp_path / "notes.txt"
    with stamped(str(tmp_path / ".report-old"), [str(figure)]):
        figure.touch(), users.touch()
    with stamped(str(tmp_path / ".report-new")):
        pass
    assert {file.name for file in tmp_path.iterdir()} == {".report-new", "notes.txt"}
