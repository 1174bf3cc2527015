"""What the system tests share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.datasets import load_iris

from tests.workflow.project import ROOT

MIRROR = os.environ.get("SSFCM_MIRROR")
STUDY = {"datasets": ["iris"], "methods": ["gdml+ssfcm"], "fractions": [0.3], "repeats": 2, "folds": 2}
CONFIG = {"studies": {"tiny": STUDY}, "figures": {"formats": ["png"]}}
# The same with a download, where that needs no network.
DOWNLOADING = CONFIG | {"mirror": MIRROR, "studies": {"tiny": STUDY | {"datasets": ["wobc"]}}} if MIRROR else CONFIG
SSFCM = (sys.executable, "-m", "ssfcm")


def call(*command, cwd=None, **variables):
    """Run a command that must succeed, blind to the environment that runs the tests, and return what it prints."""
    hidden = ("PYTHONPATH", "VIRTUAL_ENV")
    folders = [folder for folder in os.get_exec_path() if Path(folder) != Path(sys.prefix, "bin")]
    env = {name: value for name, value in os.environ.items() if name not in hidden} | {"PATH": os.pathsep.join(folders)}
    done = subprocess.run(
        command, cwd=cwd, env=env | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=1800
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def required(program):
    """A program's path. Without it a test is skipped, except in CI."""
    if not (path := shutil.which(program)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not on the PATH")
    return path


def fresh_clone(folder):
    """A repository with the work tree's present files, committed or not."""
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    call("git", "init", cwd=folder)
    call("git", "add", ".", cwd=folder)
    call("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "Copy", cwd=folder)
    return folder


def write_iris(path):
    """Iris as a user's table, with the `species` of every fifth row."""
    table = load_iris(as_frame=True).data
    table["species"] = [None if row % 5 else "abc"[row // 50] for row in table.index]
    table.to_csv(path, index=False)
