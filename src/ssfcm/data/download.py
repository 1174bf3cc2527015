"""Fetch a data set's file from the first place that holds the right bytes."""

import re
import shutil
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError, ProtocolError, ReadTimeoutError

from ssfcm.data.catalogue import Source
from ssfcm.persistence.files import written_whole
from ssfcm.utils.errors import InputError

TIMEOUT_SECONDS = (5.0, 20.0)  # to connect, and between bytes
LONGEST_PAUSE_SECONDS = 60.0
PROXY_LOGIN = "the proxy wants a login (HTTP 407). Put your user name and password in https_proxy and http_proxy"


class _BoundedRetry(Retry):
    """Waits as long as a server's Retry-After asks, up to a limit, since another place may have the file now."""

    def parse_retry_after(self, retry_after: str) -> float:
        return min(super().parse_retry_after(retry_after), LONGEST_PAUSE_SECONDS)


# A failure to connect is not retried, so that without a network the error comes quickly.
RETRY = _BoundedRetry(
    total=2,
    connect=0,
    other=0,
    status_forcelist=(408, 429, *range(500, 600)),
    backoff_factor=0.75,
    raise_on_status=False,
)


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
    try:
        content = _get(url, RETRY)
    except (requests.RequestException, HTTPError) as error:
        raise _Unavailable(_describe(error)) from error
    target.write_bytes(content)
    if not source.is_at(target):
        raise _Unavailable("sent other bytes (wrong SHA-256)")


def _get(url: str, retry: Retry) -> bytes:
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        with session.get(url, timeout=TIMEOUT_SECONDS, stream=True) as response:
            response.raise_for_status()
            try:
                return response.raw.read(decode_content=True)
            except (ProtocolError, ReadTimeoutError) as error:
                # The adapter's retries end with the headers. This spends one on the body, or raises if none is left.
                retry = (response.raw.retries or retry).increment("GET", url, error=error)
    retry.sleep()
    return _get(url, retry)


def _describe(error: Exception) -> str:
    """What went wrong, in a few words."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return PROXY_LOGIN if status == 407 else f"HTTP {status}"
    if isinstance(error, requests.exceptions.ProxyError):
        # For an https address, the proxy's status survives only in the message.
        refusal = re.search(r"Tunnel connection failed: (\d+)", str(error))
        if refusal is None:
            return "no connection to the proxy"
        return PROXY_LOGIN if refusal[1] == "407" else f"the proxy answered HTTP {refusal[1]}"
    if isinstance(error, requests.exceptions.SSLError):
        return "its TLS certificate was not accepted"
    exhausted = error.args[0] if isinstance(error, requests.ConnectionError) and error.args else error
    if isinstance(getattr(exhausted, "reason", None), ProtocolError | ReadTimeoutError):
        return "the transfer stalled or was cut"
    return "no connection" if isinstance(error, requests.ConnectionError) else str(error)
