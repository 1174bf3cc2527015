"""Cytometry: one FCS file, or a folder of them, as one matrix of compensated events."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.io.cell_matrix import CellMatrix
from ssfcm.io.dataset import counted
from ssfcm.io.names import folded, made_unique, natural_order, repeated
from ssfcm.io.non_measurements import FEATURE_TYPE
from ssfcm.io.programs import Program
from ssfcm.io.source import check_cells
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError

FILE = "file"  # the column that names each event's file
MARKER = "marker"
MASS_COFACTOR, FLOW_COFACTOR = 5, 150
_ISOTOPE = re.compile(r"\(?[A-Z][a-z]?\d{2,3}\)?D[id]")  # the name of a mass cytometer's channel, such as Nd142Di
_METAL_TAG = re.compile(r"^(\d{2,3}[A-Z][a-z]?|(?!Cd)[A-Z][a-z]\d{3})(Di)?([ _-]+|$)")  # as in 142Nd_CD19
_INSTRUMENT = re.compile(
    r"(hdr-t|time|(fsc|ssc|vssc|bsc|fs|ss)\d?|(event|cell)[ _]?(length|number|#)|center|offset|width|residual"
    r"|amplitude|bead[ _]?dist|file[ _]?(num|number)|sample[ _]?id|trigger\w*|pulse width|dna[ _-]?\d?|(eq[ _]?)?beads?"
    r"|bckg|background|(bc|barcode)[ _-]?\d*)([\W_].*)?",
    re.IGNORECASE,
)


def fcs_files(path: Path) -> list[Path]:
    """The file itself or those in the folder, if they are FCS files."""
    if path.is_dir():
        files = [file for file in path.iterdir() if file.suffix.lower() == ".fcs" and not file.name.startswith(".")]
        return sorted(files, key=lambda file: natural_order(file.name))
    with open(path, "rb") as file:
        return [path] if path.suffix.lower() == ".fcs" or file.read(3) == b"FCS" else []


def read_fcs(files: list[Path]) -> CellMatrix:
    """Channels are matched between files by their markers. Only one file at a time is held in double precision."""
    headers = [_opened(file, only_text=True) for file in files]
    panels = [_panel(header) for header in headers]
    # Names that differ only in letter case are one marker.
    var = pd.concat(panels)
    var = var[~var.index.map(folded).duplicated()]
    keys = var.index.map(folded)
    sizes = [int(header.event_count) for header in headers]
    check_cells(str(files[0].parent), sum(sizes), len(var))
    X = np.zeros((sum(sizes), len(var)), dtype=np.float32)
    lacking: dict[str, list[str]] = {}
    for file, panel, end, size in zip(files, panels, np.cumsum(sizes), sizes, strict=True):
        X[end - size : end, keys.get_indexer(panel.index.map(folded))] = _events(file)
        for name in var.index[~keys.isin(panel.index.map(folded))]:
            lacking.setdefault(name, []).append(file.name)

    names = [file.name for file in files]
    ids = [f"{file.stem}:{event}" for file, size in zip(files, sizes, strict=True) for event in range(1, size + 1)]
    of_file = pd.Categorical.from_codes(np.repeat(np.arange(len(files)), sizes), names)
    is_mass = any(map(_ISOTOPE.fullmatch, var["channel"])) or "cytof" in headers[0].text.get("cyt", "").lower()
    n_compensated = sum(_spillover(header) is not None for header in headers)
    sentences = [f"Events were compensated by the spillover matrix in {counted(n_compensated, 'FCS file')}."]
    sentences = sentences if n_compensated else []
    kind = "mass" if is_mass else "flow"
    notes = [f"Read {counted(len(ids), 'event')} of {kind} cytometry from {counted(len(files), 'FCS file')}."]
    program = Program(cofactor=MASS_COFACTOR if is_mass else FLOW_COFACTOR)
    return CellMatrix(X, pd.DataFrame({FILE: of_file}, ids), var, notes + sentences, program, sentences, names, lacking)


def _opened(file: Path, only_text: bool = False) -> Any:
    from flowio import FlowData

    try:
        with open(file, "rb") as stream, warnings.catch_warnings(action="ignore"):
            # Many cytometers state the end of the data one byte too far. `_events` checks the number of values.
            return FlowData(stream, ignore_offset_error=True, only_text=only_text)
    except MemoryError:
        raise
    except Exception as error:  # a damaged header fails wherever it is first used
        raise InputError(f"{file} is damaged, cut short or no FCS file ({error}). Export it again.") from error


def _panel(header: Any) -> pd.DataFrame:
    """Each channel's own name and its type, under the name of its marker if it has one."""
    channels = [name.strip() for name in header.pnn_labels]
    markers = [_METAL_TAG.sub("", name.strip()) for name in header.pns_labels]
    markers = ["" if marker == channel else marker for marker, channel in zip(markers, channels, strict=True)]
    types = [MARKER] * len(channels)
    for k, (channel, marker) in enumerate(zip(channels, markers, strict=True)):
        if _INSTRUMENT.fullmatch(channel) or _INSTRUMENT.fullmatch(marker):
            types[k], markers[k] = "instrument channels", ""
        elif channel.endswith(("-H", "-W")) and f"{channel[:-2]}-A" in channels:
            types[k], markers[k] = "heights and widths of pulses", ""
    unnamed = [k for k, marker in enumerate(markers) if not marker and types[k] == MARKER]
    for k in unnamed if sum(map(bool, markers)) >= max(3, len(unnamed) / 2) else ():
        types[k] = "channels without a marker"
    twice = repeated(map(folded, markers))
    names = [
        channel if not marker else f"{marker} ({channel})" if folded(marker) in twice else marker
        for channel, marker in zip(channels, markers, strict=True)
    ]
    return pd.DataFrame({"channel": channels, FEATURE_TYPE: types}, made_unique(names))


def _spillover(header: Any) -> str | None:
    texts = (header.text.get(key, "").strip() for key in ("spillover", "spill"))
    return next((text for text in texts if "," in text), None)


def _events(file: Path) -> Matrix:
    """On a linear scale, and compensated if the file has a spillover matrix."""
    data = _opened(file)
    if len(data.events) != data.event_count * data.channel_count:
        raise InputError(f"{file} is cut short: it lacks some of its {data.event_count:,} events. Export it again.")
    events: Matrix = data.as_array()
    if (spillover := _spillover(data)) is None:
        return events
    channels = [name.strip() for name in data.pnn_labels]
    try:
        size, *cells = (cell.strip() for cell in spillover.split(","))
        names, shares = cells[: int(size)], np.array(cells[int(size) :], dtype=float).reshape(int(size), int(size))
        columns = [channels.index(name) if name in channels else int(name) - 1 for name in names]
        events[:, columns] = np.linalg.solve(shares.T, events[:, columns].T).T  # observed = true @ shares
    except (ValueError, IndexError) as error:
        raise InputError(
            f"The spillover matrix of {file} does not fit its channels or has no inverse. Export the file again, "
            "compensated and without the matrix."
        ) from error
    return events
