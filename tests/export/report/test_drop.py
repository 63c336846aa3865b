"""The endpoint's root page, in a browser and against the real app."""

import socket
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import expect

from tests.media.videos import card, footage, tone, write_video
from tests.serve.local import local_app, tiny_model

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
COLOUR = """async (image) => {
  await image.decode();
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.drawImage(image, 0, 0, 1, 1);
  return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}"""


@contextmanager
def served(app):
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def endpoint(trained_project, tmp_path_factory):
    model = tiny_model(trained_project, tmp_path_factory.mktemp("encoder"))
    with local_app(model, key="secret", max_requests=1) as app, served(app) as url:
        yield url


@pytest.fixture
def root(page, endpoint):
    """As behind a proxy that adds the key."""
    page.set_extra_http_headers({"Authorization": "Bearer secret"})
    page.goto(endpoint)
    yield page
    assert all(url.startswith((endpoint, "blob:", "data:")) for url in page.requested)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "spot.mp4", footage(0, 40) + footage(1, 35))


def choose(page, path):
    page.locator("input[type=file]").set_input_files(path)


def test_a_dropped_video_gets_its_report_and_plays(root, video):
    root.evaluate(DROP, ["<b>广告.mp4", list(video.read_bytes())])
    expect(root.locator(".ad h1")).to_have_text("<b>广告.mp4")
    expect(root.locator(".facts").last).to_contain_text("2 shots")
    expect(root.locator(".scene-list img").first).to_have_js_property("naturalWidth", 96)
    root.locator("video").evaluate("video => video.play()")
    expect(root.locator("video")).to_have_js_property("ended", True)
    expect(root.locator(".scene").last).to_have_attribute("aria-current", "true")


def test_times_count_from_the_first_frame_when_the_files_clock_starts_earlier(root, tmp_path):
    pictures = footage(0, 40) + [np.full_like(card(), (0, 0, 255))] * 40
    choose(root, write_video(tmp_path / "late.mp4", pictures, ticks=range(50, 130), sound=tone(5.2)))
    last_key_frame = root.locator(".ad .frame").last
    assert last_key_frame.locator("img").evaluate(COLOUR) == pytest.approx([0, 0, 255], abs=30)
    last_key_frame.click()
    assert root.locator("video").evaluate("video => video.currentTime") > 3.59


def test_the_page_asks_for_the_key_before_it_uploads(page, endpoint, video):
    assert page.goto(endpoint).status == 401
    choose(page, video)
    for said, key in [
        ("This server needs a key.", "guess"),
        ("The server did not accept that key.", "secret"),
    ]:
        expect(page.get_by_role("status")).to_have_text(said)
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
    expect(page.locator(".ad h1")).to_have_text("spot.mp4")
    assert page.requested.count(f"{endpoint}v1/analyze") == 1


def test_a_refusal_is_told_and_the_next_file_is_taken(root, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    choose(root, tmp_path / "notes.mp4")
    expect(root.get_by_role("status")).to_contain_text("The file is not a video")
    Image.fromarray(card()).save(tmp_path / "banner.png")
    choose(root, tmp_path / "banner.png")
    expect(root.locator(".stage img")).to_have_js_property("naturalWidth", 96)


def test_a_format_that_browsers_lack_still_gets_its_report(root, tmp_path):
    choose(root, write_video(tmp_path / "old.avi", footage(0, 30), codec="mpeg4"))
    expect(root.locator(".stage")).to_contain_text("this browser cannot show")
    expect(root.locator(".scene").first).to_be_visible()


def test_a_busy_server_is_tried_again(root, endpoint, video):
    head = "POST /v1/analyze HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer secret\r\nContent-Length: 99\r\n"
    form = "Content-Type: multipart/form-data; boundary=x\r\nExpect: 100-continue\r\n\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(endpoint).port)) as unfinished_upload:
        unfinished_upload.sendall(f"{head}{form}".encode())
        assert b"100 Continue" in unfinished_upload.recv(100)  # It now holds the only place.
        choose(root, video)
        expect(root.get_by_role("status")).to_contain_text("The server is busy")
    expect(root.locator(".ad h1")).to_have_text("spot.mp4")
