"""A real S3 server on loopback."""

import os
import secrets
from contextlib import contextmanager, suppress
from pathlib import Path

import s3fs
from aiohttp import ClientError
from botocore.exceptions import BotoCoreError

from tests.cluster.processes import kill, start, wait_for

BUCKET = "ads"
# Below the range that the kernel hands out, so that nothing takes one during an outage. Each has a
# twin 10,000 higher, which names a socket in /tmp that no other SeaweedFS on the machine may share.
_S3_PORT = 21_000 + 4 * secrets.randbelow(400)
_PORTS = {"master": _S3_PORT + 1, "volume": _S3_PORT + 2, "filer": _S3_PORT + 3}


class Seaweed:
    """The S3 server runs apart from what keeps the files, which does not always recover from a kill."""

    def __init__(self, folder):
        self.folder = folder
        self._started = []
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{_S3_PORT}",
            "AWS_ACCESS_KEY_ID": "drills",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        endpoint, key, secret, _ = self.environment.values()
        self.files = s3fs.S3FileSystem(
            endpoint_url=endpoint, key=key, secret=secret, use_listings_cache=False
        )

    def start(self):
        options = ["-filer", "-ip=127.0.0.1", f"-dir={self.folder}", "-volume.max=32"]
        options += ["-master.peers=none", "-master.telemetry=false"]
        options += [f"-{part}.port={port}" for part, port in _PORTS.items()]
        self._disks = self._weed("server", *options, f"-filer.localSocket={self.folder}/filer.sock")
        self.start_server()

    def start_server(self):
        options = ["-ip.bind=127.0.0.1", f"-port={_S3_PORT}", "-port.iceberg=0"]
        options += [f"-filer=127.0.0.1:{_PORTS['filer']}", f"-localSocket={self.folder}/s3.sock"]
        self._server = self._weed("s3", *options)
        wait_for("SeaweedFS to keep a file", self._keeps_a_file)

    def kill_server(self):
        kill(self._server)
        self._server.wait()

    @contextmanager
    def paused(self):
        """No job can end meanwhile, however long the drill takes to aim."""
        self._server.suspend()
        try:
            yield
        finally:
            self._server.resume()

    def stop(self):
        for process in self._started:
            kill(process)
            process.wait()
        for part, port in (_PORTS | {"s3": _S3_PORT}).items():
            Path(f"/tmp/seaweedfs-{part}-grpc-{port + 10_000}.sock").unlink(missing_ok=True)

    def _weed(self, *arguments):
        self._started.append(start(["weed", *arguments], self.folder / "log", os.environ | self.environment))
        return self._started[-1]

    def _keeps_a_file(self):
        assert self._disks.poll() is self._server.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError, BotoCoreError, ClientError):
            self.files.makedirs(BUCKET, exist_ok=True)
            self.files.pipe_file(f"{BUCKET}/probe", b"up")
            return self.files.cat_file(f"{BUCKET}/probe") == b"up"
        return False
