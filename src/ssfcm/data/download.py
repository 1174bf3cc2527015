"""Fetch a data set's file from the first place that holds the right bytes."""

import shutil
import time
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import pooch
import requests

from ssfcm.data.catalogue import Source
from ssfcm.errors import InputError
from ssfcm.storage.files import written_whole

TIMEOUT_SECONDS = (5.0, 20.0)  # to connect, and between bytes
PAUSES_SECONDS = (0.5, 1.5)  # before each retry


def fetch(source: Source, destination: Path, mirror: str | None = None) -> None:
    """Put `source` at `destination`, from the mirror (a folder or base URL), the origin or the pinned copy."""
    destination = Path(destination)
    if source.is_at(destination):
        return
    failures = []
    for place in places(source, mirror):
        try:
            with written_whole(destination) as partial:
                (_download if _is_url(place) else _copy)(place, source, partial)
            return
        except _Unavailable as error:
            failures.append(f"  {place}: {error}")
    raise InputError(
        "\n".join([f"Could not fetch {source.file}. Tried:", *failures])
        + f"\nDownload {source.pinned} on another machine and put it at {destination}, or in a folder that "
        f"`mirror` names in the configuration. Its SHA-256 must be {source.sha256}."
    )


def places(source: Source, mirror: str | None) -> list[str]:
    """Where to look, in order."""
    found = []
    if mirror and _is_url(mirror := str(mirror)):
        found.append(f"{mirror.rstrip('/')}/{quote(source.file)}")
    elif mirror:
        folder = url2pathname(urlsplit(mirror).path) if mirror.startswith("file://") else mirror
        found.append(str(Path(folder).expanduser() / source.file))
    if source.origin and not source.origin_differs:
        found.append(source.origin)
    return [*found, source.pinned]


class _Unavailable(Exception):
    """One place did not give the file. The message says why."""


def _is_url(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def _copy(place: str, source: Source, target: Path) -> None:
    if not Path(place).is_file():
        raise _Unavailable("no such file")
    try:
        shutil.copyfile(place, target)
    except OSError as error:
        raise _Unavailable(str(error)) from error
    if not source.is_at(target):
        raise _Unavailable("holds other bytes (wrong SHA-256)")


def _download(url: str, source: Source, target: Path) -> None:
    pooch.get_logger().setLevel("WARNING")  # it would announce the temporary name
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=1 << 16)
    for pause in (*PAUSES_SECONDS, None):
        try:
            pooch.retrieve(url, f"sha256:{source.sha256}", target.name, target.parent, downloader=downloader)
            return
        except (requests.RequestException, ValueError) as error:
            reason, may_pass = _diagnose(error)
            if pause is None or not may_pass:
                raise _Unavailable(reason) from error
            time.sleep(pause)


def _diagnose(error: Exception) -> tuple[str, bool]:
    """What went wrong, and whether another try may help. Without a network none does, so the error comes quickly."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"HTTP {status}", status >= 500 or status in (408, 429)
    if isinstance(error, requests.exceptions.SSLError):
        return "its TLS certificate was not accepted", False
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut", True
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        # requests wraps each failure to connect in urllib3's MaxRetryError, the only cause that has a `reason`.
        connected = not (error.args and hasattr(error.args[0], "reason"))
        return ("the transfer stalled or was cut", True) if connected else ("no connection", False)
    if isinstance(error, requests.RequestException):
        return str(error), False
    return "sent other bytes (wrong SHA-256)", False
