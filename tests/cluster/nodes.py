"""The cluster of cluster/local.sh, seen only as a user sees it: by `ray job` and the dashboard's API."""

import os
import secrets
import sysconfig
from contextlib import suppress

import requests
import yaml

from tests.cluster.processes import descendants_with, kill, start, wait_for
from tests.deployment.tools import load

DASHBOARD = "http://127.0.0.1:8265"


def with_a_gpu_type(idle_s):
    """One worker of each type. The GPU is a number that Ray schedules by, and needs no device."""
    config = load("cluster/local.yaml") | {"idle_timeout_minutes": idle_s / 60}
    types = config["available_node_types"]
    worker = types.pop("worker") | {"max_workers": 1}
    types |= {"cpu": worker, "gpu": worker | {"resources": worker["resources"] | {"GPU": 1}}}
    return config


class Cluster:
    def __init__(self, folder, environment):
        self.folder = folder
        self.jobs = []
        token = secrets.token_hex(32)
        self._key = {"Authorization": f"Bearer {token}"}
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("RAY_")},
            **environment,
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
            "RAY_AUTH_TOKEN": token,
            "RAY_TMPDIR": str(folder),
            "TMPDIR": str(folder),
        }

    def start(self, config):
        (self.folder / "cluster.yaml").write_text(yaml.safe_dump(config))
        command = ["cluster/local.sh", self.folder / "cluster.yaml"]
        self._script = start(command, self.folder / "log", self._environment)
        wait_for("the head", self._is_up)

    def stop(self):
        kill(self._script)  # Asked politely, the head would drain for half a minute.
        self._script.wait()
        for job in self.jobs:
            kill(job.submitter)

    def submit(self, *entrypoint):
        log = self.folder / f"job-{secrets.token_hex(4)}.log"
        command = ["ray", "job", "submit", "--address", DASHBOARD, "--", *entrypoint]
        self.jobs.append(Job(start(command, log, self._environment), log))
        return self.jobs[-1]

    def workers(self):
        """The resources of each worker that is up, by its id."""
        nodes = self.state("nodes", state="ALIVE")
        return {node["node_id"]: node["resources_total"] for node in nodes if not node["is_head_node"]}

    def actors(self, name):
        """Those alive whose class has this in its name."""
        return [actor for actor in self.state("actors", state="ALIVE") if name in actor["class_name"]]

    def state(self, kind, **filters):
        query = {"detail": 1, "limit": 1000, "filter_predicates": ["="] * len(filters)}
        query |= {"filter_keys": list(filters), "filter_values": list(filters.values())}
        return self.get(f"/api/v0/{kind}", query)["data"]["result"]["result"]

    def get(self, path, query=None):
        answer = requests.get(DASHBOARD + path, query, headers=self._key, timeout=120)
        answer.raise_for_status()
        return answer.json()

    def metrics(self):
        """What Prometheus would scrape."""
        targets = [target for group in self.get("/api/prometheus/sd") for target in group["targets"]]
        pages = []
        for target in targets:
            with suppress(requests.ConnectionError):  # A worker that has just ended.
                pages.append(requests.get(f"http://{target}/metrics", headers=self._key, timeout=120).text)
        return "".join(pages)

    def kill_node(self, node_id):
        raylet, *_ = descendants_with(self._script, f"--node_id={node_id}")
        kill(raylet)

    def kill_driver(self):
        driver, *_ = descendants_with(self._script, "-m", "adsray")
        driver.kill()

    def _is_up(self):
        assert self._script.poll() is None, (self.folder / "log").read_text()
        with suppress(requests.RequestException):
            return self.state("nodes") and "Ray runtime started" in (self.folder / "log").read_text()
        return False


class Job:
    """A `ray job submit`, which follows the job's output and ends as it does."""

    def __init__(self, submitter, log):
        self.submitter = submitter
        self._log = log

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def wait_for(self, what, condition):
        def met():
            assert self.submitter.poll() is None, f"the job ended before {what}"
            return condition()

        return wait_for(what, met)

    def status(self):
        wait_for("the job to end", lambda: self.submitter.poll() is not None)
        return self.submitter.returncode
