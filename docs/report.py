"""Remakes report.png: the built-in model's report on one of the demo's made-up ads. It needs chromium.

python docs/report.py
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import adsray
from adsray.demo.ads import render_ad

SEED = 8


def screenshot(report: Path) -> Image.Image:
    """Down to the end of the timeline, with the player in the first scene."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1160, "height": 900}, device_scale_factor=1.5)
        page.goto(report.as_uri())
        page.get_by_role("slider", name="Time").click(position={"x": 125, "y": 8})
        page.wait_for_timeout(2000)
        timeline = page.locator(".timeline").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1160, "height": timeline["y"] + timeline["height"] + 28}
        return Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ad, report = Path(scratch, "soleo-summer.mp4"), Path(scratch, "report.html")
        render_ad(ad, SEED)
        adsray.analyze(ad, store=Path(scratch, "store"), format="html", out=report)
        picture = screenshot(report).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3)
    picture.save(Path(__file__).with_name("report.png"), optimize=True)
