"""The demo: render ads, extract, sweep, serve, and ask the endpoint about an ad that it has not seen."""

import logging
import os
import shutil
import socket
from pathlib import Path

import requests

import adsray
from adsray.core.errors import UsageError
from adsray.core.progress import say
from adsray.core.results import Analysis
from adsray.demo.ads import render_ad, render_labelled_ads
from adsray.distributed.cluster import environment, ray_running
from adsray.distributed.serve import KEY_VARIABLE
from adsray.export.formats import write_results
from adsray.export.terminal import to_table
from adsray.training.engine import check_training_is_possible

ADS = 10
TRIALS = 2
DISCLAIMER = "These ads are made up. They show that the pipeline runs, and say nothing about its accuracy."


def run_demo(out: str) -> str:
    """Returns the answer, laid out for a terminal."""
    check_training_is_possible()
    folder = Path(out).absolute()
    if folder.exists() and any(folder.iterdir()) and not (folder / "unseen.mp4").exists():
        raise UsageError(f"{out} holds other files. Give the demo a folder of its own with --out")
    say(f"{DISCLAIMER}\n\n1. Rendering {ADS} labelled ads in {out}")
    render_ad(folder / "unseen.mp4", seed=ADS)
    render_labelled_ads(folder, ADS)
    logging.getLogger("adsray.scores").setLevel(logging.WARNING)  # On made-up ads they mean nothing.
    shutil.rmtree(folder / "sweep", ignore_errors=True)
    with environment(RAY_ADDRESS="local"), ray_running():
        say("\n2. Extracting their features, then searching for a model")
        adsray.run(
            folder / "videos",
            labels=folder / "labels.json",
            interest=folder / "interest.csv",
            folds=folder / "folds.csv",
            store=folder / "store",
            trials=TRIALS,
            out=folder / "sweep",
        )
        say("\n3. Serving the best model, and sending it an ad that it has not seen")
        with adsray.serve(model=folder / "sweep", port=free_port()) as url:
            answer = _upload(folder / "unseen.mp4", url)
    again = f"adsray analyze {Path(out, 'unseen.mp4')} --model {Path(out, 'sweep', 'model')}"
    report = Path(out, "report.html")
    write_results([answer.model_copy(update={"source": str(folder / "unseen.mp4")})], "html", report)
    return (
        f"\n{to_table(answer)}\n{DISCLAIMER}\n"
        f"The same answer as a page: {report}\nAnd as JSON: {again} --format jsonl"
    )


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _upload(video: Path, url: str) -> Analysis:
    with requests.Session() as session, video.open("rb") as file:
        session.trust_env = False  # A proxy has no way to this machine's loopback.
        headers = {"Authorization": f"Bearer {os.environ.get(KEY_VARIABLE)}"}
        response = session.post(f"{url}/v1/analyze", files={"file": file}, headers=headers, timeout=300)
    response.raise_for_status()
    return Analysis.model_validate_json(response.content)
