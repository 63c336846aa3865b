"""The demo: render ads, extract, sweep, serve, and ask the endpoint about an ad that it has not seen."""

import logging
import os
import socket
import tempfile
from pathlib import Path

import requests

import adsray
from adsray.core import storage
from adsray.core.errors import UsageError
from adsray.core.outputs import Outputs
from adsray.core.progress import say
from adsray.core.results import Analysis
from adsray.demo.ads import render_ad, render_labelled_ads
from adsray.distributed.cluster import environment, ray_running
from adsray.distributed.serve import KEY_VARIABLE
from adsray.export.formats import write_results
from adsray.export.terminal import to_table
from adsray.training.loop import check_training_is_possible
from adsray.training.sweep.state import SweepFolder

ADS = 10
TRIALS = 2
_RENDERED = ["unseen.mp4", "labels.json", "interest.csv", "folds.csv"]
_RENDERED += [f"videos/ad{number:02}.mp4" for number in range(ADS)]
DISCLAIMER = "These ads are made up. They show that the pipeline runs, and say nothing about its accuracy."


def run_demo(out: str, overwrite: bool = False) -> str:
    """Returns the answer, laid out for a terminal."""
    check_training_is_possible()
    if not storage.is_local(out):
        raise UsageError(f"the demo needs a local folder, and {out} is none")
    folder, outputs = Path(storage.absolute(out)), Outputs("demo", overwrite)
    if storage.list_names(out) and not (folder / "unseen.mp4").exists():
        outputs.refuse(f"{out} holds other files")
    for name in (*_RENDERED, "report.html"):
        outputs.check(folder / name)
    SweepFolder(folder / "sweep", Outputs("sweep", overwrite)).check()
    say(f"{DISCLAIMER}\n\n1. Rendering {ADS} labelled ads in {out}")
    _render(folder, outputs)
    logging.getLogger("adsray.scores").setLevel(logging.WARNING)  # On made-up ads they mean nothing.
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
            overwrite=overwrite,
        )
        say("\n3. Serving the best model, and sending it an ad that it has not seen")
        with adsray.serve(model=folder / "sweep", port=free_port()) as url:
            answer = _upload(folder / "unseen.mp4", url)
    again = f"adsray analyze {Path(out, 'unseen.mp4')} --model {Path(out, 'sweep', 'model')}"
    report = Path(out, "report.html")
    write_results([answer.model_copy(update={"source": str(folder / "unseen.mp4")})], "html", report, outputs)
    return (
        f"\n{to_table(answer)}\n{DISCLAIMER}\n"
        f"The same answer as a page: {report}\nAnd as JSON: {again} --format jsonl"
    )


def _render(folder: Path, outputs: Outputs) -> None:
    with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
        render_ad(Path(scratch, "unseen.mp4"), seed=ADS)
        render_labelled_ads(Path(scratch), ADS)
        for name in _RENDERED:
            outputs.write(folder / name, [Path(scratch, name).read_bytes()])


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
