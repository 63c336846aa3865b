"""The whole product with its real encoders, run once, as a new user with an empty home folder.

Where the machine allows, that happens in a network namespace that nothing can leave, under strace,
which records what every process tries.
"""

import json
import os
import re
import subprocess
import sys
from ipaddress import ip_address
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from adsray.demo.ads import render_labelled_ads

CUT_OFF = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
TRACED = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg,bind,listen,execve"]


def can_watch():
    try:
        return subprocess.run([*CUT_OFF, *TRACED, "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


@pytest.fixture(scope="module")
def folder(tmp_path_factory, recipe):
    folder = tmp_path_factory.mktemp("journey")
    render_labelled_ads(folder, count=2)
    (folder / "videos/broken.mp4").write_bytes((folder / "videos/ad00.mp4").read_bytes()[:20_000])
    (folder / "home").mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "HF_HUB_CACHE": HF_HUB_CACHE}
    watch = [*CUT_OFF, *TRACED, "-o", "trace"] if can_watch() else []
    script = Path(__file__).with_name("journey.py")
    subprocess.run([*watch, sys.executable, script], cwd=folder, env=environment, check=True, timeout=1500)
    return folder


def outcome(folder, name):
    return int((folder / f"{name}.status").read_text()), (folder / f"{name}.out").read_text()


def test_run_leaves_a_model_and_reports_the_bad_video(folder):
    status, printed = outcome(folder, "run")
    assert status == 1
    assert [failure["video"] for failure in json.loads(printed)["failed"]] == ["broken.mp4"]
    left = {"model", "store", "trials.csv", "predictions.jsonl", "interest_predictions.csv", "summary.json"}
    assert left <= {path.name for path in (folder / "out").iterdir()}


def test_the_endpoint_the_command_and_the_store_give_one_answer(folder):
    good, broken = outcome(folder, "analyze")[1].splitlines()
    assert "Taste the sparkle" in [caption["text"] for caption in json.loads(good)["captions"]]
    assert outcome(folder, "stored")[1].splitlines()[0] == good
    for name, status, expected in [("ad00.mp4", 200, good), ("broken.mp4", 422, broken)]:
        answered, body = outcome(folder, name)
        assert (answered, json.loads(body)) == (status, json.loads(expected))
    assert (folder / "serve.status").read_text() == "143"


def test_only_the_cache_is_written_in_the_home_folder(folder):
    files = [path for path in (folder / "home").rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if folder / "home/.cache/adsray" not in path.parents] == []


@pytest.fixture(scope="module")
def trace(folder):
    if not (folder / "trace").exists():
        pytest.skip("needs strace, iproute2 and leave to make a network namespace")
    lines = (folder / "trace").read_text(errors="replace").splitlines()
    assert any("raylet" in line for line in lines if "execve(" in line)
    return lines


def addresses_in(trace, calls):
    pattern = r'sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"(?:::ffff:)?([^"]+)"'
    lines = (line for line in trace if re.match(rf"\d+ +({calls})\(", line))
    return {(ip_address(host), int(port)) for line in lines for port, host in re.findall(pattern, line)}


def test_no_process_tries_to_reach_another_machine_or_to_look_one_up(trace):
    tried = addresses_in(trace, "connect|send\\w+")
    assert tried
    assert {(host, port) for host, port in tried if not host.is_loopback or port == 53} == set()


def test_no_process_listens_beyond_loopback(trace):
    bound, listening = {}, set()
    for line in trace:
        if call := re.match(r"(\d+) +(bind|listen)\((\d+)", line):
            thread, name, socket = call.groups()
            if name == "bind":
                bound[thread, socket] = addresses_in([line], "bind")
            else:
                listening |= bound.get((thread, socket), set())
    assert listening
    assert {(host, port) for host, port in listening if not host.is_loopback} == set()
