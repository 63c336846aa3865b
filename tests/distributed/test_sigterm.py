"""SIGTERM unwinds a command as Ctrl-C does, also once Ray has started."""

import json
import os
import signal
import subprocess
import sys

from tests.conftest import ROOT


def test_a_terminated_sweep_gives_up_its_folder_and_exits_with_143(project):
    out = project.folder / "sweep"
    options = [f"--{name}={value}" for name, value in (project.options | {"out": out}).items()]
    command = [sys.executable, "-m", "adsray", "sweep", *options]
    environment = os.environ | {"RAY_ADDRESS": "local"}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stderr=subprocess.PIPE, text=True) as sweep:
        next(line for line in sweep.stderr if line.startswith("structure trial"))
        assert "owner" in json.loads((out / "sweep.json").read_text())
        sweep.send_signal(signal.SIGTERM)
        assert "Traceback" not in sweep.stderr.read()
    assert sweep.returncode == 143
    assert "owner" not in json.loads((out / "sweep.json").read_text())
