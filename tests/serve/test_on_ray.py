"""serve/gpu.yaml on Ray Serve, with a logical GPU and a sweep in a bucket. The tests share one endpoint."""

import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest
import ray
import requests
from ray import serve
from ray.serve.schema import ServeDeploySchema

from adsray.core import storage
from adsray.demo.tour import free_port
from adsray.distributed.cluster import environment, ray_running
from adsray.distributed.serve import KEY_VARIABLE
from adsray.serving.inference import identity_of
from tests.bucket import moto_bucket
from tests.deployment.tools import load
from tests.serve.local import result_in_python, tiny_model, verdict

PATIENCE_S = 300


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline, serve.status()
        time.sleep(0.1)
    return found


class Served:
    def __init__(self, video):
        self.video, self.expected_by_id = video, {}
        self.config = load("serve/gpu.yaml")
        self.config["http_options"]["port"] = port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        for deployment in self.config["applications"][0]["deployments"][1:]:
            deployment["autoscaling_config"]["max_replicas"] = 1  # So that a kill takes the only one.
        serve.start(**{key: self.config[key] for key in ("http_options", "controller_options")})

    def deploy(self, model, **more):
        """As `serve deploy` has the dashboard do. Returns the status that it ends in."""
        self.config["applications"][0]["args"] |= {"model": model, "allow": ["s3://ads/in"], **more}
        serve.context._get_global_client().deploy_apps(ServeDeploySchema.model_validate(self.config))
        return until(
            lambda: {serve.status().applications["adsray"].status} - {"DEPLOYING", "NOT_STARTED"}
        ).pop()

    def call(self, method, path, key="secret", **body):
        with requests.Session() as session:
            session.trust_env = False
            headers = {"Authorization": f"Bearer {key}"}
            return session.request(method, self.url + path, headers=headers, timeout=PATIENCE_S, **body)

    def upload(self):
        return self.call("POST", "/v1/analyze", files={"file": (self.video.name, self.video.read_bytes())})

    def is_right(self, response):
        return response.ok and response.json() == self.expected_by_id[response.headers["Adsray-Model"]]

    @contextmanager
    def under_load(self, pause_s):
        """Two clients, which have answers from before the block and from after it."""
        responses, stop = [], threading.Event()

        def client():
            while not stop.wait(pause_s):
                responses.append(self.upload())

        with ThreadPoolExecutor(2) as pool:
            clients = [pool.submit(client) for _ in range(2)]
            try:
                until(lambda: responses)
                yield responses
                enough = len(responses) + 4
                until(lambda: len(responses) >= enough or any(each.done() for each in clients))
            finally:
                stop.set()
        assert [each.exception() for each in clients] == [None, None]


def replicas_of(deployment):
    actors = ray.util.list_named_actors(all_namespaces=True)
    return [ray.get_actor(**actor) for actor in actors if f"#{deployment}#" in actor["name"]]


@pytest.fixture(scope="module")
def served(model, video, expected):
    variables = {
        "RAY_ADDRESS": "local",
        "RAY_OVERRIDE_RESOURCES": '{"CPU": 2, "GPU": 1}',
        "RAY_SERVE_MAX_PER_REPLICA_RETRY_COUNT": "1",
        KEY_VARIABLE: "secret",
    }
    with moto_bucket() as bucket, environment(**variables), ray_running():
        bucket.put_file(video, "ads/in/spot.mp4")
        model.save("s3://ads/sweep/model")
        endpoint = Served(video)
        endpoint.expected_by_id[identity_of(model).id] = expected
        assert endpoint.deploy("s3://ads/sweep") == "RUNNING"
        yield endpoint
        serve.shutdown()


def test_it_serves_the_sweeps_best_model_with_inference_on_the_gpu(served):
    until(lambda: served.call("GET", "/readyz", key="").ok)
    assert served.is_right(served.upload())
    assert served.is_right(served.call("POST", "/v1/analyze", data={"uri": "s3://ads/in/spot.mp4"}))
    assert verdict(served.call("GET", "/v1/model", key="guess")) == (401, "unauthorized")
    assert verdict(served.call("POST", "/v1/analyze", files={"file": b"noise"})) == (422, "unreadable")
    [inference] = replicas_of("Inference")
    assert ray.get(inference.__ray_call__.remote(lambda _: ray.get_gpu_ids()))


def test_a_client_that_reads_only_after_its_upload_still_gets_the_refusal(served):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        opener.open(f"{served.url}/v1/analyze", data=bytes(2**24), timeout=PATIENCE_S)


@pytest.mark.parametrize("deployment", ["Decoder", "Inference", "Endpoint"])
def test_a_killed_replica_costs_at_most_a_retry(served, deployment):
    with served.under_load(pause_s=0) as responses:
        [replica] = replicas_of(deployment)
        ray.kill(replica)
    lost = [response for response in responses if not served.is_right(response)]
    assert len(lost) <= (2 if deployment == "Endpoint" else 0)
    assert all(verdict(each) == (503, "interrupted") and "Retry-After" in each.headers for each in lost)


def test_a_model_with_another_encoder_rolls_out_and_no_request_fails(served, trained_project, tmp_path):
    new = tiny_model(trained_project, tmp_path, seed=1)
    new.save("s3://ads/sweep/model")
    served.expected_by_id[new_id := identity_of(new).id] = result_in_python(new, served.video)
    old_result, new_result = served.expected_by_id.values()
    assert old_result != new_result
    with served.under_load(pause_s=0.5) as responses:
        assert served.deploy("s3://ads/sweep", revision=2) == "RUNNING"
    assert all(map(served.is_right, responses))
    assert responses[0].headers["Adsray-Model"] != responses[-1].headers["Adsray-Model"] == new_id


def test_a_model_that_cannot_load_leaves_the_old_one_serving(served, model):
    serving = served.call("GET", "/v1/model").json()["id"]
    storage.write_bytes("s3://ads/damaged/model.json", b"{")
    [encoder] = model.recipe.encoders
    elsewhere = model.recipe.model_copy(
        update={"encoders": (encoder.model_copy(update={"fingerprint": "other"}),)}
    )
    replace(model, recipe=elsewhere).save("s3://ads/other-encoder")

    with served.under_load(pause_s=0.5) as responses:
        for folder, cause in [("damaged", "is damaged"), ("other-encoder", "other weights")]:
            assert served.deploy(f"s3://ads/{folder}") == "DEPLOY_FAILED"
            assert cause in str(serve.status())
    assert all(map(served.is_right, responses))
    assert {response.headers["Adsray-Model"] for response in responses} == {serving}
