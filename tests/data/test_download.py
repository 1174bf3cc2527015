import hashlib
import socket
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ssfcm.data import download
from ssfcm.data.catalogue import Source
from ssfcm.utils.errors import InputError

CONTENT = b"1,2,good\n" * 500
PAGE = b"<html><body>Service unavailable</body></html>"


class Handler(BaseHTTPRequestHandler):
    """The first part of the path says how to behave."""

    def do_GET(self):
        kind = self.path.split("/")[1]
        self.server.asked.append(kind)
        if self.path.startswith("http://"):  # asked as a proxy
            self.send_error(407)
            return
        if kind == "silent":
            self.server.ending.wait()
            return
        body = {"html": PAGE, "missing": PAGE, "busy": PAGE, "altered": CONTENT.replace(b"1", b"7")}.get(kind, CONTENT)
        self.send_response({"missing": 404, "busy": 503}.get(kind, 200))
        if kind != "cut-unannounced":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:900] if kind in ("cut", "cut-unannounced", "stall") else body)
        if kind == "stall":
            self.server.ending.wait()

    def do_CONNECT(self):
        self.send_error(407)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_mirror(monkeypatch):
    monkeypatch.delenv("SSFCM_MIRROR", raising=False)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.ending, server.url = [], threading.Event(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.ending.set()
        server.shutdown()


@pytest.fixture
def destination(tmp_path):
    return tmp_path / "downloads" / "table.data"


def source(url, origin, pinned):
    digest = hashlib.sha256(CONTENT).hexdigest()
    return Source("table.data", digest, origin and f"{url}/{origin}/table.data", f"{url}/{pinned}/table.data")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("missing", "HTTP 404"),
        ("busy", "HTTP 503"),
        ("silent", "stalled"),
        ("stall", "stalled"),
        ("cut", "cut"),
        ("cut-unannounced", "wrong SHA-256"),
        ("html", "wrong SHA-256"),
        ("altered", "wrong SHA-256"),
    ],
)
def test_a_fault_leaves_no_file_and_the_next_place_is_tried(server, destination, monkeypatch, fault, reason):
    if reason == "stalled":
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", (5, 0.3))
    with pytest.raises(InputError, match=f"/{fault}/table.data: .*{reason}"):
        download.fetch(source(server.url, None, fault), destination)
    assert list(destination.parent.iterdir()) == []
    assert server.asked == [fault]
    download.fetch(source(server.url, fault, "good"), destination)
    assert list(destination.parent.iterdir()) == [destination]
    assert destination.read_bytes() == CONTENT


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_login_is_named(server, destination, monkeypatch, scheme):
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv(f"{scheme}_proxy", server.url)
    with pytest.raises(InputError, match="HTTP 407|https_proxy"):
        download.fetch(source(server.url.replace("http", scheme), None, "good"), destination)


@pytest.mark.parametrize(("differs", "asked"), [(False, ["missing", "html", "good"]), (True, ["missing", "good"])])
def test_order_is_mirror_origin_pinned(server, destination, differs, asked):
    wanted = replace(source(server.url, "html", "good"), origin_differs=differs)
    download.fetch(wanted, destination, f"{server.url}/missing/")
    assert server.asked == asked


@pytest.mark.parametrize("as_uri", [False, True])
@pytest.mark.parametrize(("held", "asked"), [(CONTENT, []), (PAGE, ["good"])], ids=["right", "wrong"])
def test_a_mirror_folder_is_checked_too(server, destination, tmp_path, held, asked, as_uri):
    (tmp_path / "table.data").write_bytes(held)
    download.fetch(source(server.url, None, "good"), destination, tmp_path.as_uri() if as_uri else str(tmp_path))
    assert server.asked == asked
    assert destination.read_bytes() == CONTENT


def test_the_environment_names_the_default_mirror(server, destination, monkeypatch):
    monkeypatch.setenv("SSFCM_MIRROR", f"{server.url}/good")
    download.fetch(source(server.url, None, "missing"), destination)
    assert server.asked == ["good"]


def test_a_right_file_is_kept_and_a_wrong_one_replaced(server, destination):
    destination.parent.mkdir()
    destination.write_bytes(PAGE)
    for _ in range(2):
        download.fetch(source(server.url, None, "good"), destination)
    assert server.asked == ["good"]
    assert destination.read_bytes() == CONTENT


def test_no_network_says_at_once_which_file_to_put_where(destination, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("waited to retry"))
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        wanted = source(f"http://127.0.0.1:{ours.getsockname()[1]}", "origin", "pinned")
        with pytest.raises(InputError, match="no connection") as caught:
            download.fetch(wanted, destination)
    assert f"Download {wanted.pinned} on another machine and put it at {destination}" in str(caught.value)
    assert wanted.sha256 in str(caught.value)
