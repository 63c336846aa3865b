"""schemathesis makes requests from /openapi.json, sound and unsound, and holds the answers to it."""

import jsonschema
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from adsray.distributed.serve import Settings
from adsray.serving.app import create_app

HOST = {"Host": "localhost"}
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def served(backend):
    return schemathesis.openapi.from_asgi(
        "/openapi.json", create_app(backend, Settings(), key=None), headers=HOST
    )


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
@settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_no_request_gets_a_server_error_or_an_undocumented_answer(served, mode, data):
    data.draw(served.as_strategy(generation_mode=mode)).call_and_validate(headers=HOST, checks=CHECKS)


@pytest.mark.parametrize("route", ["analyze", "structure", "interestingness"])
def test_a_result_fits_its_schema(served, client, video, route):
    response = client.post(f"/v1/{route}", files={"file": video.read_bytes()})
    assert response.status_code == 200
    documented = served.raw_schema["paths"][f"/v1/{route}"]["post"]["responses"]["200"]
    root = documented["content"]["application/json"]["schema"] | {
        "components": served.raw_schema["components"]
    }
    jsonschema.validate(response.json(), root)
