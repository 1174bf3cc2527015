import sys

import pytest

from ssfcm.utils import machine


@pytest.mark.skipif(sys.platform != "linux", reason="cgroups are Linux's")
@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "5000"}),
        ("4:memory:/job", {"memory/job/memory.limit_in_bytes": "5000", "memory/memory.limit_in_bytes": "9000"}),
        ("0::/", {"memory.max": "5000"}),
    ],
)
def test_the_limit_of_a_job_or_a_container_counts(tmp_path, monkeypatch, line, files):
    for name, text in {"own": f"1:cpu:/\n{line}", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    assert machine.memory_limit.__wrapped__() == 5000
