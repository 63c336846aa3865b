import json

import botocore.session
import pytest
from botocore.validate import validate_parameters
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.scripts import scripts

from tests.conftest import ROOT
from tests.deployment.tools import check, load

CLOUDS = ["cluster/aws.yaml", "cluster/gcp.yaml"]


def node_configs(file):
    return [node["node_config"] for node in load(file)["available_node_types"].values()]


@pytest.mark.parametrize("file", sorted(ROOT.glob("cluster/*.yaml")), ids=lambda file: file.name)
def test_rays_schema_accepts_it_and_it_starts_with_only_an_idle_head(file):
    config = load(file)
    validate_config(config if config["provider"]["type"] == "external" else prepare_config(config))
    nodes = config["available_node_types"]
    assert nodes.pop(config["head_node_type"])["resources"] == {"CPU": 0}
    assert all(node["min_workers"] == 0 for node in nodes.values())
    # adsray plans for each type's own maximum.
    assert sum(node["max_workers"] for node in nodes.values()) == config["max_workers"]


@pytest.mark.parametrize("file", CLOUDS)
def test_ray_starts_with_a_token_and_its_dashboard_on_loopback(file):
    config = prepare_config(load(file))
    head, worker = (
        scripts.start.make_context("start", config[f"{node}_start_ray_commands"][-1].split()[2:]).params
        for node in ("head", "worker")
    )
    assert config["auth_mode"] == "token"
    assert head["dashboard_host"] == "127.0.0.1"
    assert head["autoscaling_config"]
    assert "$RAY_HEAD_IP" in worker["address"]
    assert config["head_setup_commands"] == config["worker_setup_commands"] == []


@pytest.mark.parametrize("file", CLOUDS)
def test_its_commands_pass_shellcheck(file):
    commands = [line for key, lines in load(file).items() if key.endswith("_commands") for line in lines]
    check("shellcheck", "--shell=bash", "-", stdin="\n".join(commands))


def test_shell_scripts_pass_shellcheck():
    check("shellcheck", ".ci/run", *ROOT.glob("cluster/*.sh"), *ROOT.glob("jobs/*.sh"))


def test_aws_nodes_are_requests_that_ec2_takes():
    ec2 = botocore.session.get_session().get_service_model("ec2")
    for node in node_configs("cluster/aws.yaml"):
        request = node | {"MinCount": 1, "MaxCount": 1}
        validate_parameters(request, ec2.operation_model("RunInstances").input_shape)
        # Ray's own choices for these two are wide open.
        assert node["SecurityGroupIds"]
        assert node["IamInstanceProfile"]


def test_gcp_nodes_are_instances_that_compute_engine_takes():
    documents = pytest.importorskip("googleapiclient.discovery_cache")
    schemas = json.loads(documents.get_static_doc("compute", "v1"))["schemas"]

    def conform(value, schema):
        schema = schemas.get(schema.get("$ref"), schema)
        if schema["type"] == "object":
            for key, item in value.items():
                conform(item, schema["properties"][key])
        elif schema["type"] == "array":
            assert isinstance(value, list)
            for item in value:
                conform(item, schema["items"])
        else:
            assert isinstance(value, {"string": str, "boolean": bool, "integer": int}[schema["type"]])
            assert value in schema.get("enum", [value])

    for node in node_configs("cluster/gcp.yaml"):
        conform(node, schemas["Instance"])
        assert node["networkInterfaces"]
        assert node["serviceAccounts"]
