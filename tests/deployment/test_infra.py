import json
import re
import shutil
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.deployment.tools import check, find, load

BOARD = json.loads((ROOT / "infra/monitoring/board.json").read_bytes())
QUERIES = [target["expr"] for panel in BOARD["panels"] for target in panel["targets"]]


def test_the_dockerfile_passes_hadolint():
    check("hadolint", "infra/Dockerfile")


def test_the_aws_stack_passes_cfn_lint():
    check("cfn-lint", "--include-checks=I", "--template", "infra/aws.yaml")


def test_the_google_provider_accepts_the_gcp_module(tmp_path):
    plugins = Path(find("tofu")).resolve().parents[1] / "plugins"
    if not plugins.is_dir():
        pytest.skip("conda-forge's terraform-provider-google is not installed beside tofu")
    shutil.copy(ROOT / "infra/gcp.tf", tmp_path)
    check("tofu", "fmt", "-check", "-diff", cwd=tmp_path)
    check("tofu", "init", f"-plugin-dir={plugins}", cwd=tmp_path)
    check("tofu", "validate", "-no-color", cwd=tmp_path)


def test_monitoring_is_valid_compose_on_loopback():
    check("check-jsonschema", "--builtin-schema=compose-spec", "infra/monitoring/compose.yaml")
    services = load("infra/monitoring/compose.yaml")["services"]
    [source] = load("infra/monitoring/datasource.yaml")["datasources"]
    assert source["url"] == "http://127.0.0.1:9090"
    assert "--web.listen-address=127.0.0.1:9090" in services["prometheus"]["command"]
    assert services["grafana"]["environment"]["GF_SERVER_HTTP_ADDR"] == "127.0.0.1"


def test_prometheus_shows_rays_token_to_the_dashboard_and_to_the_nodes():
    [job] = load("infra/monitoring/prometheus.yml")["scrape_configs"]
    [secret] = load("infra/monitoring/compose.yaml")["services"]["prometheus"]["secrets"]
    for client in (job, *job["http_sd_configs"]):
        assert client["authorization"] == {"type": "Bearer", "credentials_file": f"/run/secrets/{secret}"}


def test_promtool_accepts_the_config_and_the_boards_queries(tmp_path):
    rules = [{"record": f"query_{number}", "expr": query} for number, query in enumerate(QUERIES)]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "board", "rules": rules}]}))
    check("promtool", "check", "rules", tmp_path / "rules.json")
    check("promtool", "check", "config", "--syntax-only", "infra/monitoring/prometheus.yml")


def test_the_board_shows_the_metrics_that_adsray_records():
    source = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("adsray/distributed/**/*.py"))
    recorded = re.findall(r'(Counter|Gauge|Histogram)\(\s*"(adsray_\w+)"', source)
    endings = {"Counter": "_total", "Gauge": "", "Histogram": "_bucket"}
    exported = {f"ray_{name}{endings[kind]}" for kind, name in recorded}
    assert set(re.findall(r"ray_adsray_\w+", " ".join(QUERIES))) == exported
