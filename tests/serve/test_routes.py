from contextlib import closing
from dataclasses import replace
from io import BytesIO
from unittest.mock import ANY

import pytest
from PIL import Image

from adsray.model.model import Model
from adsray.serving.inference import _routes, identity_of
from tests.media.videos import footage, write_song_with_cover
from tests.serve.local import LocalBackend, verdict


def post(client, video, route="analyze"):
    return client.post(f"/v1/{route}", files={"file": (video.name, video.read_bytes())})


def test_an_upload_gets_the_result_of_the_python_call(client, video, expected):
    response = post(client, video)
    assert response.json() == expected
    assert response.headers["Adsray-Model"] == client.get("/v1/model").json()["id"]
    stages = [entry.partition(";")[0] for entry in response.headers["Server-Timing"].split(", ")]
    assert stages == ["upload", "queue", "decode", "encode", "model"]


def test_an_upload_of_many_chunks_arrives_whole(client, video, expected, monkeypatch):
    monkeypatch.setattr("adsray.serving.app.CHUNK_BYTES", 1000)
    assert post(client, video).json() == expected


def test_each_part_alone_agrees_with_the_whole(client, video, expected):
    structure = post(client, video, "structure").json()
    unrated = {"interestingness": None, "keyframe_s": ANY}
    assert structure["scenes"] == [scene | unrated for scene in expected["scenes"]]
    assert all(structure[fact] == expected[fact] for fact in ("ad_span", "pacing", "unread_text"))
    assert "interestingness" not in structure

    rated = post(client, video, "interestingness").json()
    assert rated == {key: expected[key] for key in rated}
    assert {"interestingness", "shots"} <= rated.keys()
    assert "scenes" not in rated


def test_interestingness_alone_reads_no_captions_and_no_sound():
    assert _routes(Model.load())["interestingness"].features == {"timeline", "colour", "picture"}


def test_a_picture_is_rated(client):
    Image.fromarray(footage(0, 1)[0]).save(file := BytesIO(), "PNG")
    rated = client.post("/v1/interestingness", files={"file": ("still.png", file.getvalue())}).json()
    assert (rated["duration_s"], len(rated["shots"])) == (0, 1)
    assert 0 < rated["interestingness"] < 1


def test_a_part_that_the_model_lacks_is_refused(client_for, model, decoding, video):
    with closing(LocalBackend(replace(model, interest=None), decoding.decode)) as backend:
        client = client_for(backend=backend)
        assert verdict(post(client, video, "interestingness")) == (422, "missing_part")
        assert client.get("/v1/model").json()["parts"] == ["structure"]


def test_the_id_follows_what_decides_a_result(model, recipe):
    assert identity_of(model).id == identity_of(replace(model, card={})).id
    others = [replace(model, interest=None), replace(model, recipe=recipe), Model.load()]
    assert len({identity_of(each).id for each in [model, *others]}) == 4


def test_the_name_of_an_upload_is_only_a_label(client, video):
    answer = client.post("/v1/analyze", files={"file": ("../广告.txt", video.read_bytes())}).json()
    assert (answer["video"], answer["duration_s"]) == ("../广告.txt", 3)


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ({}, 400, "bad_request"),
        ({"files": {"video": ("a.mp4", b"x")}}, 400, "bad_request"),
        ({"files": [("file", ("a.mp4", b"x")), ("file", ("b.mp4", b"x"))]}, 400, "bad_request"),
        ({"files": {"file": ("a.mp4", b"x")}, "data": {"uri": "s3://ads/a.mp4"}}, 400, "bad_request"),
        ({"data": {"file": "spot.mp4"}}, 400, "bad_request"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "bad_request"),
        ({"files": {"file": ("a.mp4", b"")}}, 400, "empty_file"),
        ({"json": {"uri": "s3://ads/a.mp4"}}, 415, "unsupported_media_type"),
        ({"content": b"x", "headers": {"Content-Type": "video/mp4"}}, 415, "unsupported_media_type"),
        ({"files": {"file": ("a.mp4", b"not a video")}}, 422, "unreadable"),
    ],
)
def test_errors_have_one_shape(client, body, status, code):
    response = client.post("/v1/analyze", **body)
    assert verdict(response) == (status, code)
    assert response.json().keys() == {"video", "error"}


def test_a_refused_video_is_named(client, tmp_path):
    write_song_with_cover(song := tmp_path / "song.mp4")
    response = post(client, song)
    assert (*verdict(response), response.json()["video"]) == (422, "no_video_track", "song.mp4")


def test_a_wrong_path_or_method_has_that_shape_too(client):
    assert verdict(client.get("/v2")) == (404, "not_found")
    assert verdict(response := client.get("/v1/analyze")) == (405, "method_not_allowed")
    assert response.headers["Allow"] == "POST"


def test_a_fault_of_ours_shows_no_traceback(client, video, monkeypatch):
    monkeypatch.setattr("adsray.analysis.analyzer.describe", lambda *_: {}["a secret"])
    response = post(client, video)
    assert verdict(response) == (500, "internal")
    assert "secret" not in response.text
