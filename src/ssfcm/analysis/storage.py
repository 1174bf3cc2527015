"""The stored parts of a result that are more than a plain table: findings.npz, and the memberships of any release."""

from pathlib import Path
from typing import Any

import pandas as pd

from ssfcm.analysis.upgrades import UPGRADES, upgraded_memberships
from ssfcm.persistence.files import DamagedFileError, read_versioned, write_archive
from ssfcm.persistence.tables import read_csv
from ssfcm.utils.errors import InputError

_FILE, _KIND, _VERSION = "findings.npz", "findings", 4


def write_findings(folder: Path, summary: dict[str, Any], details: dict[str, Any]) -> None:
    frames = {name: value for name, value in details.items() if isinstance(value, pd.DataFrame)}
    facts = {
        "summary": summary,
        "details": {name: value for name, value in details.items() if name not in frames},
        "headings": {name: frame.columns.tolist() for name, frame in frames.items()},
    }
    arrays = {
        f"{name}.{place}": values.to_numpy(str if values.dtype.kind == "O" else None)
        for name, frame in frames.items()
        for place, (_, values) in enumerate(frame.items())
    }
    write_archive(folder / _FILE, _KIND, _VERSION, facts, arrays)


def read_findings(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The summary and the details."""
    version, facts, arrays = read_versioned(folder / _FILE, _KIND, _VERSION)
    if version < _VERSION:
        found = facts | arrays
        for upgrade in UPGRADES[version - 1 :]:
            found = upgrade(found)
        return found["summary"], found["details"]
    frames = {
        name: pd.DataFrame({k: arrays[f"{name}.{k}"] for k in range(len(headings))}).set_axis(headings, axis=1)
        for name, headings in facts["headings"].items()
    }
    return facts["summary"], facts["details"] | frames


def read_memberships(folder: Path) -> pd.DataFrame:
    path = folder / "memberships.csv"
    if not path.is_file():
        raise InputError(f"{folder} is no result, as it has no memberships.csv. Give the --out of `ssfcm cluster`.")
    table = read_csv(path)
    if list(table.columns[:3]) != ["id", "cluster", "membership"]:
        raise DamagedFileError(f"{path} does not begin with the columns id, cluster and membership. Make it again.")
    return upgraded_memberships(table)
