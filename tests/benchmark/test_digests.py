import pytest

from ssfcm.benchmark.digests import checksums, plugin_files
from ssfcm.benchmark.tasks import Task
from ssfcm.utils.errors import InputError


def test_a_plugin_is_its_package_and_the_users_modules_that_it_imports(tmp_path, monkeypatch):
    files = {
        "own/ourlab/__init__.py": "from .models import Mine",
        "own/ourlab/models.py": "import numpy as np, beside\ndef fit():\n    from further import x",
        "own/beside.py": "import bigtable, json, ssfcm",
        "own/further.py": "import ourlab.models",
        "own/unused.py": "",
        "libraries/bigtable.py": "",  # as `pip install --target` leaves a package
        "libraries/bigtable-1.0.dist-info/RECORD": "bigtable.py,,",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for folder in ("own", "libraries"):
        monkeypatch.syspath_prepend(tmp_path / folder)
    assert list(plugin_files("ourlab.Mine")) == ["beside.py", "further.py", "ourlab/__init__.py", "ourlab/models.py"]
    assert list(plugin_files("bigtable.Theirs")) == ["bigtable.py"]
    assert plugin_files("sklearn.svm.SVC") == {}


def test_a_file_that_is_edited_during_a_job_fails_it(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("1")
    task = Task(sources=checksums([table]))
    task.check_sources()
    table.write_text("2")
    with pytest.raises(InputError, match="table.csv changed"):
        task.check_sources()
