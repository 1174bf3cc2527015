"""The cache's one file format: a list of records, each a dict of arrays and plain values."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ssfcm.persistence.files import DamagedFileError, read_archive, write_archive

FORMAT_VERSION = 1
Record = dict[str, Any]


def write_records(path: str | Path, kind: str, records: Iterable[Mapping[str, object]]) -> None:
    """Arrays of one name and type are stored end to end: a zip member for each would cost more than most fits."""
    pools: dict[str, list[Any]] = defaultdict(list)
    index = []
    for record in records:
        values, places = {}, {}
        for name, value in record.items():
            if isinstance(value, np.ndarray):
                pool = f"{name}.{value.dtype.name}"
                pools[pool].append(value.ravel())
                places[name] = [pool, value.shape]
            else:
                values[name] = value
        index.append({"values": values, "arrays": places})
    write_archive(path, kind, FORMAT_VERSION, index, {pool: np.concatenate(parts) for pool, parts in pools.items()})


def read_records(path: str | Path, kind: str) -> list[Record]:
    """Read what `write_records` wrote. A damaged file of the cache is removed, for the next run to make again."""
    try:
        index, pools = read_archive(path, kind, FORMAT_VERSION)
    except DamagedFileError as error:
        if "_cache" not in Path(path).parts:
            raise
        Path(path).unlink(missing_ok=True)
        raise DamagedFileError(f"The cached file {path} was damaged and is now removed. Run again.") from error
    used: dict[str, int] = defaultdict(int)
    records = []
    for entry in index:
        record = entry["values"]
        for name, (pool, shape) in entry["arrays"].items():
            start = used[pool]
            used[pool] += prod(shape)
            record[name] = pools[pool][start : used[pool]].reshape(shape)
        records.append(record)
    return records
