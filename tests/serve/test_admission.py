import asyncio
import json
import socket
import tempfile
from pathlib import Path

import pytest

import adsray
from adsray.core.errors import AdsrayError, UsageError
from adsray.distributed.serve import KEY_VARIABLE, Settings, proxy
from adsray.distributed.serve.replicas import Endpoint
from adsray.export.report import drop_page
from adsray.serving import admission
from adsray.serving.app import create_app
from adsray.serving.settings import check_guarded
from tests.serve.local import verdict

FORM = (b"content-type", b"multipart/form-data; boundary=x")
START = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.mp4"\r\n\r\n'
END = b"\r\n--x--\r\n"


class Call:
    """A request whose body comes when the test sends it."""

    def __init__(self, app, *headers, method="POST", path="/v1/analyze"):
        scope = {"type": "http", "method": method, "path": path, "query_string": b""}
        self.body, self.reading, self._sent = asyncio.Queue(), asyncio.Event(), asyncio.Queue()
        self.task = asyncio.create_task(
            app(scope | {"headers": [FORM, *headers]}, self._read, self._sent.put)
        )

    async def _read(self):
        self.reading.set()
        piece = await self.body.get()
        return {"type": "http.request", "body": piece, "more_body": not piece.endswith(END)}

    async def verdict(self):
        await self.task
        start, body = await self._sent.get(), json.loads((await self._sent.get())["body"])
        self.headers = dict(start["headers"])
        return start["status"], body.get("error", {}).get("code")


@pytest.fixture
def app_for(backend):
    return lambda key=None, **settings: create_app(backend, Settings(**settings), key)


def test_only_the_health_checks_answer_without_the_key(client_for):
    client = client_for(key="sécret")
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    for path in ("/", "/openapi.json", "/v1/model", "/nothing", "/healthz/../v1/model"):
        assert verdict(client.get(path)) == (401, "unauthorized")
    for given, status in [("bearer sécret", 200), ("Bearer secret", 401), ("sécret", 401), ("Bearer ", 401)]:
        assert client.get("/v1/model", headers={"Authorization": given.encode()}).status_code == status


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:8000", None, 200),
        ("LOCALHOST", "http://localhost", 200),
        ("[::1]:8000", "http://[::1]:8000", 200),
        ("127.0.0.1:8000", "http://127.0.0.1:8000", 200),
        ("127.0.0.1:8000", "https://ads.example", 403),
        ("127.0.0.1:8000", "http://127.0.0.1:3000", 403),
        ("127.0.0.1:8000", "null", 403),
        ("ads.example:8000", "http://ads.example:8000", 403),
        ("localhost.ads.example", None, 403),
    ],
)
def test_without_a_key_only_its_own_host_and_page_are_served(client_for, host, origin, status):
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    assert client_for().get("/v1/model", headers=headers).status_code == status
    assert client_for().post("/v1/analyze", headers=headers).status_code == (400 if status == 200 else 403)
    assert client_for().get("/healthz", headers=headers).status_code == 200
    assert client_for(key="k").get("/v1/model", headers=headers | {"Authorization": "Bearer k"}).is_success


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("size", [100, 2**21], ids=["at the decoder", "at the upload"])
def test_a_full_temporary_folder_is_named_and_passes(client, video, monkeypatch, size):
    with monkeypatch.context() as full:
        full.setattr(tempfile, "TemporaryFile", lambda *_, **__: Path("/dev/full").open("r+b"))  # noqa: SIM115
        assert verdict(client.post("/v1/analyze", files={"file": bytes(size)})) == (507, "disk_full")
    assert client.post("/v1/analyze", files={"file": video.read_bytes()}).status_code == 200


def test_a_browser_gets_the_page_that_asks_for_the_key(client_for):
    for key, status in [(None, 200), ("secret", 401)]:
        response = client_for(key=key).get("/", headers={"Accept": "text/html"})
        assert (response.status_code, response.text) == (status, drop_page())


@pytest.mark.anyio
async def test_a_wrong_key_and_a_stated_excess_are_refused_unread(app_for):
    unknown = Call(app_for(key="secret"))
    large = Call(app_for(max_upload_mib=1), (b"content-length", b"1048577"))
    assert [await unknown.verdict(), await large.verdict()] == [(401, "unauthorized"), (413, "too_large")]
    assert not (unknown.reading.is_set())
    assert not (large.reading.is_set())


@pytest.mark.anyio
async def test_an_upload_of_no_stated_length_is_cut_off_at_the_limit(app_for):
    call = Call(app_for(max_upload_mib=1))
    for piece in [START, *[bytes(2**18)] * 10]:
        call.body.put_nowait(piece)
    assert await call.verdict() == (413, "too_large")
    assert call.body.qsize() == 6


@pytest.mark.anyio
async def test_a_full_queue_refuses_unread_keeps_health_checks_and_recovers(app_for, video):
    app = app_for(max_requests=2)
    leaves, stays = Call(app), Call(app)
    await stays.reading.wait()

    refused = Call(app)
    assert await refused.verdict() == (429, "overloaded")
    assert int(refused.headers[b"retry-after"]) > 0
    assert not refused.reading.is_set()
    assert await Call(app, method="GET", path="/healthz").verdict() == (200, None)

    leaves.task.cancel()
    await asyncio.wait([leaves.task])
    for call in (Call(app), stays):
        call.body.put_nowait(START + video.read_bytes() + END)
        assert await call.verdict() == (200, None)


@pytest.mark.anyio
async def test_neither_a_stalled_upload_nor_a_slow_request_keeps_its_place(app_for, monkeypatch):
    slow = app_for(max_requests=1, timeout_s=0.05)
    assert [await Call(slow).verdict() for _ in range(2)] == [(503, "request_timeout")] * 2
    monkeypatch.setattr(admission, "STALL_S", 0.05)
    stalled = app_for(max_requests=1)
    assert [await Call(stalled).verdict() for _ in range(2)] == [(408, "stalled_upload")] * 2


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "ads.example"])
def test_beyond_loopback_it_needs_a_key(host, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, " \n")
    with pytest.raises(UsageError, match=KEY_VARIABLE), adsray.serve(host=host):
        pass
    check_guarded(host, "secret")


def test_a_replica_behind_an_open_proxy_does_not_start_without_a_key(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.setattr(proxy, "proxy_address", lambda: ("0.0.0.0", 8000))
    with pytest.raises(UsageError, match=KEY_VARIABLE):
        Endpoint(Settings(), inference=None, key=None)


def test_a_port_that_another_serve_holds_is_not_shared(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as other:
        port = other.getsockname()[1]
        with pytest.raises(AdsrayError, match=f"cannot listen on 127.0.0.1:{port}"), adsray.serve(port=port):
            pass


@pytest.mark.parametrize("setting", [{"max_requests": 0}, {"timeout": 5}, {"allow": "/data"}])
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(UsageError, match=f"- {next(iter(setting))}: "):
        adsray.serve(**setting)
