"""The real S3 client against a server on loopback that misbehaves as it is told."""

import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import requests
import s3fs

from adsray.cli import main
from adsray.core import outages, storage
from adsray.core.errors import AdsrayError, VideoError
from adsray.core.outages import DiskFullError, OutageError
from adsray.features.store.content import fetch
from adsray.labels.files import read_file
from adsray.media.inputs import find_videos

CONTENT = b"content"
HANG_UP = 0


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests += 1
        status = self.server.faults.pop() if self.server.faults else 200
        if status != HANG_UP:
            body = CONTENT if (self.command, status) == ("GET", 200) else b""
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    do_HEAD = do_PUT = do_GET

    def log_message(self, *arguments):
        pass


def start(port=0):
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.faults, server.requests = [], 0
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    return server


def stop(server):
    server.shutdown()
    server.server_close()


@pytest.fixture
def server(monkeypatch):
    started = start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{started.server_port}")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "test")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(outages, "_known_protocols", set())
    monkeypatch.setattr(outages, "_PAUSE_S", 0.01)
    s3fs.S3FileSystem.clear_instance_cache()
    yield started
    s3fs.S3FileSystem.clear_instance_cache()
    stop(started)


def test_a_read_is_one_request(server):
    assert (storage.read_bytes("s3://ads/a"), server.requests) == (CONTENT, 1)


@pytest.mark.parametrize("fault", [500, 503, HANG_UP])
def test_a_write_outlasts_faults(server, fault, caplog):
    storage.write_bytes("s3://ads/a", b"")
    server.faults = [fault] * 32  # More than the libraries try by themselves.
    storage.write_bytes("s3://ads/a", b"")
    assert (server.faults, server.requests) == ([], 34)
    assert caplog.text.count("Trying again") == 1


def test_a_download_waits_for_a_server_that_is_gone(server, tmp_path, monkeypatch):
    assert storage.exists("s3://ads/a")
    stop(server)
    restarted = []
    monkeypatch.setattr(outages.logger, "warning", lambda *_: restarted.append(start(server.server_port)))
    assert fetch("s3://ads/a", 1, tmp_path).read_bytes() == CONTENT
    stop(*restarted)


def test_a_long_outage_ends_the_run_and_blames_no_video(server, tmp_path, monkeypatch):
    assert storage.exists("s3://ads/a")
    server.faults = [404]
    with pytest.raises(VideoError, match="no such file"):
        fetch("s3://ads/a", 1, tmp_path)
    stop(server)
    monkeypatch.setattr(outages, "PATIENCE_S", 0.1)
    with pytest.raises(OutageError, match=r"s3://ads/a: cannot be read: .* Gave up after 0\.1 s"):
        fetch("s3://ads/a", 1, tmp_path)


@pytest.mark.parametrize("reach", [storage.exists, read_file, lambda address: find_videos([address])])
def test_a_wrong_endpoint_is_named_without_a_wait(server, caplog, reach):
    stop(server)
    with pytest.raises(AdsrayError, match=f"Could not connect .*127.0.0.1:{server.server_port}"):
        reach("s3://ads/a")
    assert "Trying again" not in caplog.text


def test_wrong_credentials_are_not_tried_again(server):
    assert storage.exists("s3://ads/a")
    server.faults = [403]
    with pytest.raises(AdsrayError, match="Check the credentials"):
        storage.exists("s3://ads/a")


class HttpError(Exception):
    """As gcsfs raises it."""

    def __init__(self, code):
        self.code = code


@pytest.mark.parametrize(
    ("error", "passes"),
    [
        *((HttpError(code), True) for code in (408, 429, 500, 503)),
        (requests.exceptions.ProxyError(), True),
        (HttpError(401), False),
        (OSError("Forbidden"), False),
    ],
)
def test_googles_outages_are_told_from_its_refusals(error, passes):
    with pytest.raises(AdsrayError) as raised, storage.opened("memory://ads/a", "read"):
        raise error
    assert isinstance(raised.value, OutageError) == passes


needs_a_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


@needs_a_full_device
def test_a_download_to_a_full_disk_is_not_waited_for_and_blames_no_video(server, caplog):
    assert storage.exists("s3://ads/a")
    with pytest.raises(DiskFullError, match="TMPDIR"):
        storage.download("s3://ads/a", Path("/dev/full"))
    assert "Trying again" not in caplog.text


@needs_a_full_device
def test_a_command_names_a_full_temporary_folder(trained_project, monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda *how, **text: Path("/dev/full").open(*how, **text))  # noqa: SIM115
    store, model = trained_project.store.address, trained_project.folder
    assert main(["analyze", "--store", str(store), "--model", str(model), "--format", "csv"]) == 1
    assert "no space left" in capsys.readouterr().err
