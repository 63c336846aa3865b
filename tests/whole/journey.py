"""What a user does, by the command line, in the folder given: run, serve, upload, analyze."""

import signal
import subprocess
import sys
from pathlib import Path

import requests

from adsray.demo.tour import free_port

ADSRAY = [sys.executable, "-m", "adsray"]


def record(name, arguments):
    with Path(f"{name}.out").open("wb") as out:
        Path(f"{name}.status").write_text(
            str(subprocess.run([*ADSRAY, *arguments.split()], stdout=out).returncode)
        )


def upload(port, name):
    with Path("videos", name).open("rb") as video:
        answer = requests.post(f"http://127.0.0.1:{port}/v1/analyze", files={"file": video}, timeout=300)
    Path(f"{name}.out").write_bytes(answer.content)
    Path(f"{name}.status").write_text(str(answer.status_code))


if __name__ == "__main__":
    record(
        "run",
        "run videos --labels labels.json --interest interest.csv --folds folds.csv --trials 1 --out out",
    )
    record("analyze", "analyze videos/ad00.mp4 videos/broken.mp4 --model out/model")
    record("stored", "analyze --store out/store --model out/model")
    port = free_port()
    with subprocess.Popen(
        [*ADSRAY, "serve", "--model", "out/model", "--port", str(port)], stderr=subprocess.PIPE
    ) as server:
        try:
            next(
                line
                for line in server.stderr
                if line.startswith(b"Ready") or not sys.stderr.buffer.write(line)
            )
            upload(port, "broken.mp4")
            upload(port, "ad00.mp4")
        finally:
            server.send_signal(signal.SIGTERM)
            server.communicate()
    Path("serve.status").write_text(str(server.returncode))
