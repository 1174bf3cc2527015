"""A disk that is really full."""

import os
import shutil

import pytest

from tests.system.tools import CONFIG, call
from tests.workflow.project import Project, jobs_in

STEP_KILOBYTES = 36


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    call("mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder)
    yield folder
    call("umount", "--lazy", folder)


def leave_free(disk, kilobytes):
    (disk / "ballast").unlink(missing_ok=True)
    (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - 1024 * kilobytes))


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting needs root")
def test_a_run_resumes_after_a_full_disk_and_gives_the_same_bytes(disk, tmp_path):
    project, outputs = Project(disk / "study", CONFIG), []
    # More room each time, so that the runs fail in several places, Snakemake's own records among them.
    for kilobytes in range(0, 1000, STEP_KILOBYTES):
        leave_free(disk, kilobytes)
        run = project.start("tiny")
        outputs.append(run.communicate()[0])
        if run.returncode == 0:
            break
        assert "No space left on device" in outputs[-1]
    assert run.returncode == 0
    assert len(outputs) > 3
    assert jobs_in(outputs[-1]) <= {"evaluating tiny", "drawing tiny", "Publishing tiny", "verifying tiny"}

    roomy = Project(tmp_path / "roomy", CONFIG)
    roomy.run("tiny")
    assert project.final_files("tiny") == roomy.final_files("tiny")
