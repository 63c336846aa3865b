"""Finding a model in the hub's cache, with a hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from adsray.features.runtime.hub import PICTURE_MODEL, model_folder

COMMITS = {"main": "a" * 40, "v1": "b" * 40}
FILES = ["config.json", "model.safetensors", "preprocessor_config.json"]


class Hub(BaseHTTPRequestHandler):
    """Each file holds the name of its commit."""

    def do_HEAD(self):
        self.server.asked.append(self.path)
        *_, commit, last = self.path.partition("?")[0].split("/")
        if commit == "tree":
            body = json.dumps([{"type": "file", "path": name, "size": 40, "oid": name} for name in FILES])
        elif self.path.startswith("/api/"):
            body = json.dumps({"id": "any", "sha": COMMITS.get(last, COMMITS["main"])})
        else:
            body = commit
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD().encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_OFFLINE": False}
        for name, value in (
            settings | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": True}
        ).items():
            monkeypatch.setattr(constants, name, value)
        yield server
        server.shutdown()


def commit_of(source):
    return (model_folder.__wrapped__(source) / "preprocessor_config.json").read_text()


def test_a_default_encoder_is_pinned_and_a_source_may_name_a_revision(hub):
    assert commit_of(PICTURE_MODEL) not in COMMITS.values()
    assert commit_of(f"{PICTURE_MODEL}@v1") == COMMITS["v1"]
    assert commit_of("some/model") == COMMITS["main"]


def test_a_partial_snapshot_is_completed_and_a_whole_one_needs_no_hub(hub, tmp_path):
    (snapshot := tmp_path / "models--some--model/snapshots" / ("c" * 40)).mkdir(parents=True)
    (snapshot / "model.safetensors").touch()
    (refs := tmp_path / "models--some--model/refs").mkdir()
    (refs / "main").write_text(snapshot.name)
    assert commit_of("some/model") == snapshot.name
    hub.asked.clear()
    assert commit_of("some/model") == snapshot.name
    assert hub.asked == []
