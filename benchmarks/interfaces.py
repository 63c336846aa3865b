"""Times every feature through every interface, on a small input and a large one.

    python benchmarks/interfaces.py ADS --store STORE --skip ad012 ad015 ...

ADS holds videos/, labels.json and interest.csv, and STORE their features. Ads are drawn by a seed,
leaving out those in --skip. Python is a call in a process that has made one before, the command line
a fresh process, a job `ray job submit` to a head that is already up, and HTTP an endpoint that is ready.
That head is a plain one, which makes the outside calls that Ray makes by default.
"""

import argparse
import json
import os
import random
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import requests

import adsray
from adsray.core.storage import cache_folder
from adsray.demo.tour import free_port
from adsray.distributed.cluster import environment
from adsray.features.store import Store

BIN = Path(sys.executable).parent
SEVERAL, FEW = 6, 10
CLIENTS = 4
FORMATS = ("csv", "parquet", "otio", "label-studio")
INTERFACES = ("Python", "command line", "job", "HTTP")


class Case(NamedTuple):
    feature: str
    size: str
    verb: str
    arguments: list[Any]
    options: Callable[[], dict[str, Any]]
    """Called for each run, so that none finds what another has left."""
    interfaces: tuple[str, ...] = INTERFACES[:2]


class Inputs:
    def __init__(self, ads: Path, store: Path, skipped: list[str], scratch: Path) -> None:
        self._scratch, self._numbers = scratch, count()
        self.stored = {entry.name: entry for entry in Store(store).videos()}
        labels = json.loads((ads / "labels.json").read_bytes())
        names = [name for name in labels if Path(name).stem not in skipped]
        self.spare, *drawn = random.Random(0).sample(names, FEW + 1)
        self.spare = ads / "videos" / self.spare
        self.videos = {
            self.describe(some): [ads / "videos" / name for name in some]
            for some in (drawn[:1], drawn[:SEVERAL])
        }
        self.labelled = {}
        for some in (drawn, list(labels)):
            (file := self.new("labels.json")).write_text(json.dumps({name: labels[name] for name in some}))
            self.labelled[self.describe(some)] = {"store": self._store_of(store, some), "labels": file}

    def new(self, name: str = "") -> Path:
        return self._scratch / f"{next(self._numbers)}{name}"

    def describe(self, names: list[str]) -> str:
        seconds = sum(self.stored[name].duration_s for name in names)
        return f"{len(names)} ad{'s' * (len(names) > 1)}, {seconds:,.0f} s"

    def _store_of(self, whole: Path, names: list[str]) -> Path:
        folder = shutil.copytree(whole, self.new(), ignore=shutil.ignore_patterns("index"))
        Store(folder).record(self.stored[name] for name in names)
        return folder


def cases(inputs: Inputs) -> Iterator[Case]:
    new = inputs.new

    def fresh(**options: Any) -> Callable[[], dict[str, Any]]:
        return lambda: {name: value() if callable(value) else value for name, value in options.items()}

    for size, videos in inputs.videos.items():
        yield Case("analyze", size, "analyze", [videos], fresh(store=new), INTERFACES)
    for size, videos in inputs.videos.items():
        yield Case("extract", size, "extract", [videos], fresh(store=new), INTERFACES[:3])
    (tags := new("tags.txt")).write_text("kitchen\nbeach\nchild\ta baby or a child\n")
    for size, data in inputs.labelled.items():
        store, results, model = data["store"], new("results.jsonl"), new()
        adsray.analyze(store=store, out=results)
        yield Case("analyze a store", size, "analyze", [], fresh(store=store), INTERFACES[:3])
        yield Case("... with `--tags`", size, "analyze", [], fresh(store=store, tags=tags))
        for name in FORMATS:
            out = (lambda: f"{new()}/") if name in ("otio", "label-studio") else new
            yield Case(f"... to {name}", size, "analyze", [], fresh(store=store, format=name, out=out))
        yield Case("... to html", size, "analyze", [], fresh(store=store, format="html", out=new))
        yield Case("search, the first time", size, "search", ["a dog on a beach"], fresh(store=store))
        yield Case("search again", size, "search", ["a red car"], fresh(store=store))
        yield Case("evaluate", size, "evaluate", [data["labels"], results], fresh())
        yield Case("train", size, "train", [], fresh(**data, out=model), INTERFACES[:3])
        yield Case("add-scenes", size, "add_scenes", [], fresh(**data, model=model, out=new))
        yield Case("sweep, 2 trials", size, "sweep", [], fresh(**data, trials=2, out=new), INTERFACES[1:3])


def cache_with_encoders_only(folder: Path) -> str:
    """So that no interface finds the new words, scenes or key frames that another has worked out."""
    folder.mkdir()
    for name in ("digests", "openvino", "tokenizers"):
        (folder / name).symlink_to(cache_folder() / name)
    shutil.copytree(cache_folder() / "prompts", folder / "prompts")
    return str(folder)


def command_of(case: Case) -> list[str]:
    words = [word for each in case.arguments for word in (each if isinstance(each, list) else [each])]
    words += [word for name, value in case.options().items() for word in (f"--{name}", value)]
    return [str(BIN / "adsray"), case.verb.replace("_", "-"), *map(str, words)]


def run(command: list[str]) -> None:
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        raise SystemExit(f"{shlex.join(command)} failed:\n{finished.stdout}{finished.stderr}")


@contextmanager
def python(spare: Path) -> Iterator[Callable[[Case], object]]:
    with tempfile.TemporaryDirectory() as store:
        adsray.analyze(spare, store=store)
    yield lambda case: getattr(adsray, case.verb)(*case.arguments, **case.options())


@contextmanager
def command_line(spare: Path) -> Iterator[Callable[[Case], object]]:
    yield lambda case: run(command_of(case))


@contextmanager
def job(spare: Path) -> Iterator[Callable[[Case], object]]:
    import ray

    with ray.init(
        address="local", include_dashboard=True, logging_level="ERROR", log_to_driver=False
    ) as head:
        submit = [str(BIN / "ray"), "job", "submit", "--address", f"http://{head.dashboard_url}", "--"]
        yield lambda case: run([*submit, *command_of(case)])


@contextmanager
def http(spare: Path) -> Iterator[Callable[[Case], object]]:
    def post(video: Path) -> None:
        requests.post(f"{url}/v1/analyze", files={"file": video.read_bytes()}, timeout=600).raise_for_status()

    with adsray.serve(port=free_port()) as url, ThreadPoolExecutor(CLIENTS) as clients:
        post(spare)
        yield lambda case: list(clients.map(post, case.arguments[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ads", type=Path)
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--skip", nargs="*", default=[], help="the ads that speed was tuned on")
    parser.add_argument("--only", nargs="*", help="the verbs to time")
    parser.add_argument("--through", nargs="*", default=INTERFACES, choices=INTERFACES)
    arguments = parser.parse_args()
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))

    cells: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as scratch, environment(ADSRAY_STORE=scratch):
        inputs = Inputs(arguments.ads.absolute(), arguments.store, arguments.skip, Path(scratch))
        listed = [case for case in cases(inputs) if case.verb in (arguments.only or [case.verb])]
        for name, interface in zip(INTERFACES, (python, command_line, job, http), strict=True):
            if name not in arguments.through:
                continue
            cache = cache_with_encoders_only(inputs.new())
            with environment(ADSRAY_CACHE=cache), interface(inputs.spare) as call:
                for case in (case for case in listed if name in case.interfaces):
                    start = time.perf_counter()
                    call(case)
                    cells[case.feature, case.size][name] = taken = f"{time.perf_counter() - start:.2f}"
                    print(name, case.feature, case.size, taken, sep=", ", file=sys.stderr)
    print(f"| feature | input | {' | '.join(INTERFACES)} |\n|{'---|' * (2 + len(INTERFACES))}")
    for row in sorted(cells, key=lambda row: [case.feature for case in listed].index(row[0])):
        print(f"| {' | '.join([*row, *(cells[row].get(name, '') for name in INTERFACES)])} |")


if __name__ == "__main__":
    main()
