"""Fetch a data set's file from the first place that holds the right bytes."""

import os
import shutil
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import pooch
import requests

from ssfcm.data.catalogue import Source
from ssfcm.utils.errors import InputError

TIMEOUT_SECONDS = (5.0, 20.0)  # to connect, and between bytes


def fetch(source: Source, destination: Path, mirror: str | None = None) -> None:
    """Put `source` at `destination`, from the mirror (a folder or base URL), the origin or the pinned copy.

    The environment's `SSFCM_MIRROR` is the default mirror.
    """
    destination, failures = Path(destination), []
    destination.parent.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    for place in places(source, mirror or os.environ.get("SSFCM_MIRROR")):
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS) if _is_url(place) else _copy
        try:
            pooch.retrieve(place, source.sha256, destination.name, destination.parent, downloader=downloader)
            return
        except (OSError, ValueError) as error:
            failures.append(f"  {place}: {_cause(error)}")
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


def _is_url(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def _copy(place: str, target: str, _: object) -> None:
    shutil.copyfile(place, target)


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code}"
    causes = {
        requests.exceptions.ProxyError: "the proxy refused or is away. Its login goes into https_proxy and http_proxy",
        requests.exceptions.SSLError: "its TLS certificate was not accepted",
        requests.RequestException: "no connection, or the transfer stalled or was cut",
        FileNotFoundError: "no such file",
        ValueError: "other bytes (wrong SHA-256)",
    }
    return next((cause for kind, cause in causes.items() if isinstance(error, kind)), str(error))
