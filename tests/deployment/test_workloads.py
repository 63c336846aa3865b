"""Jobs and Serve configs. KubeRay's schemas are not at hand, so its files are checked by their parts."""

import os
import shlex
import subprocess
import sys
from importlib.metadata import version
from zipfile import ZipFile

import pytest
import yaml
from ray._common.utils import import_attr
from ray._private.runtime_env.packaging import create_package
from ray._private.runtime_env.working_dir import upload_working_dir_if_needed
from ray.runtime_env import RuntimeEnv
from ray.serve._private.build_app import build_app
from ray.serve.schema import ServeDeploySchema

from adsray.cli.parser import build_parser
from adsray.distributed.serve import KEY_VARIABLE
from adsray.distributed.serve.proxy import CONTROLLER_OPTIONS
from tests.conftest import ROOT
from tests.deployment.tools import load

JOB = load("cluster/kuberay/job.yaml")["spec"]
SERVICE = load("cluster/kuberay/service.yaml")["spec"]
CLUSTERS = {"job": JOB["rayClusterSpec"], "service": SERVICE["rayClusterConfig"]}
SERVE_FILES = {file.name: load(file) for file in sorted(ROOT.glob("serve/*.yaml"))}
SERVE_CONFIGS = SERVE_FILES | {"kuberay": yaml.safe_load(SERVICE["serveConfigV2"])}


def pods(cluster):
    return [group["template"]["spec"] for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"])]


def test_the_runtime_environment_has_only_fields_that_ray_knows(monkeypatch):
    monkeypatch.chdir(ROOT)
    written = load("jobs/runtime_env.yaml")
    assert set(written) <= RuntimeEnv.known_fields
    assert RuntimeEnv(**written).has_working_dir()


def test_the_built_in_model_loads_from_what_ray_ships(tmp_path, monkeypatch):
    def pack(folder, excludes):
        create_package(folder, tmp_path / "job.zip", include_gitignore=True, excludes=excludes)

    monkeypatch.chdir(ROOT)
    upload_working_dir_if_needed(load("jobs/runtime_env.yaml"), include_gitignore=True, upload_fn=pack)
    with ZipFile(tmp_path / "job.zip") as archive:
        archive.extractall(tmp_path)
    use = "from adsray.model import model; assert model.Model.load(None).structure; print(model.__file__)"
    assert subprocess.check_output([sys.executable, "-c", use], cwd=tmp_path, text=True).startswith(
        str(tmp_path)
    )


@pytest.mark.parametrize("job", sorted(ROOT.glob("jobs/*.sh")), ids=lambda file: file.stem)
def test_a_job_is_a_command_that_adsray_takes_and_writes_only_where_its_role_may(job, tmp_path):
    (tmp_path / "python").write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    (tmp_path / "python").chmod(0o755)
    environment = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}

    def options(*given):
        words = subprocess.check_output(["sh", job, *given], env=environment, text=True).splitlines()
        assert words[:2] == ["-m", "adsray"]
        return vars(build_parser().parse_args(words[2:]))

    usual = options("s3://ads/")
    assert all(usual[name].startswith("s3://ads/out/") for name in {"store", "out"} & usual.keys())
    assert options("s3://ads", "--store", "s3://my store")["store"] == "s3://my store"


@pytest.mark.parametrize("name", SERVE_CONFIGS)
def test_serves_schema_accepts_it_and_it_builds_the_endpoint(name):
    # Left alone, Serve ignores a key that it does not know.
    [application] = ServeDeploySchema.model_validate(SERVE_CONFIGS[name], extra="forbid").applications
    built = build_app(import_attr(application.import_path)(application.args | {"model": None}), name="adsray")
    assert {each.name for each in application.deployments} == {each.name for each in built.deployments}
    assert SERVE_CONFIGS[name]["controller_options"] == CONTROLLER_OPTIONS


@pytest.mark.parametrize("name", SERVE_FILES)
def test_a_serve_file_listens_on_loopback(name):
    assert SERVE_FILES[name]["http_options"]["host"] == "127.0.0.1"


def test_every_pod_of_the_service_needs_the_key_from_a_secret():
    for pod in pods(CLUSTERS["service"]):
        [key] = (entry for entry in pod["containers"][0]["env"] if entry["name"] == KEY_VARIABLE)
        assert set(key["valueFrom"]["secretKeyRef"]) == {"name", "key"}


@pytest.mark.parametrize("name", CLUSTERS)
def test_kubernetes_schema_accepts_its_pods(name):
    kubernetes = pytest.importorskip("kubernetes_validate")
    for pod in pods(CLUSTERS[name]):
        kubernetes.validate({"apiVersion": "v1", "kind": "Pod", "spec": pod}, "1.33", strict=True)


@pytest.mark.parametrize("name", CLUSTERS)
def test_the_cluster_is_closed_and_names_this_ray(name):
    cluster = CLUSTERS[name]
    assert cluster["authOptions"] == {"mode": "token"}
    assert cluster["headGroupSpec"]["serviceType"] == "ClusterIP"
    assert cluster["rayVersion"].split(".")[:2] == version("ray").split(".")[:2]


def test_the_jobs_command_is_one_that_adsray_takes():
    words = shlex.split(JOB["entrypoint"])
    assert words[:3] == ["python", "-m", "adsray"]
    assert build_parser().parse_args(words[3:]).out.startswith("s3://YOUR_BUCKET/out/")
