import pytest
from fastapi.testclient import TestClient

from adsray.distributed.endpoint import create_app
from adsray.model.analyzer import Analyzer
from adsray.model.model import Model
from tests.media.videos import footage, write_video

KEY = {"Authorization": "Bearer secret"}


@pytest.fixture(scope="module")
def client(recipe, extractor):
    analyzer = Analyzer(Model(recipe), threads=1)
    analyzer.extractor = extractor
    return TestClient(create_app(analyzer, api_key="secret", upload_limit=100_000))


def test_the_name_of_an_upload_is_only_a_label(client, tmp_path):
    video = write_video(tmp_path / "spot.mp4", footage(0, 25)).read_bytes()
    answer = client.post("/v1/analyze", files={"file": ("../广告.txt", video)}, headers=KEY).json()
    assert (answer["video"], answer["duration_s"]) == ("../广告.txt", 1)


def test_only_the_health_check_answers_without_the_key(client):
    assert client.get("/healthz").status_code == 200
    assert client.get("/openapi.json").status_code == 401
    assert client.post("/v1/analyze", headers={"Authorization": "Bearer guess"}).status_code == 401


@pytest.mark.parametrize(
    ("files", "status", "code"),
    [
        ({"video": ("a.mp4", b"x")}, 400, "bad_request"),
        ({"file": ("a.mp4", b"")}, 400, "empty_file"),
        ({"file": ("a.mp4", b"not a video")}, 422, "unreadable"),
        ({"file": ("a.mp4", b"x" * 100_001)}, 413, "too_large"),
    ],
)
def test_errors_have_one_shape(client, files, status, code):
    response = client.post("/v1/analyze", files=files, headers=KEY)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
