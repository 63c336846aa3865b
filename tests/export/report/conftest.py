import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from adsray.export.report import footage, to_html
from tests.media.videos import numbered, tone, write_video

PATIENCE_MS = 90_000


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(footage, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def spot(tmp_path_factory):
    """Six seconds, in which each frame shows its number."""
    return write_video(tmp_path_factory.mktemp("private") / "spot.mp4", numbered(150), sound=tone(6))


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("there is no chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """It fails the test if a script throws, opens a dialog, or breaks the page's security policy."""
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.complaints, page.requested = [], []
        page.on("pageerror", lambda error: page.complaints.append(error.message))
        page.on("dialog", lambda dialog: (page.complaints.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: page.complaints.append(message.text))
        page.on("request", lambda request: page.requested.append(request.url))
        yield page
        # Chromium logs each refusal by a server, and some tests ask for those.
        assert [text for text in page.complaints if "responded with a status of" not in text] == []


@pytest.fixture
def show(page, tmp_path):
    """Opens the report on some results. It fails the test if the report asks for anything else."""
    file = tmp_path / "report.html"

    def opened(*results):
        file.write_text(to_html(results), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield opened
    assert {url for url in page.requested if not url.startswith(("data:", "blob:"))} == {file.as_uri()}
