"""How the endpoint does under load. It starts its own on loopback, and every run ends by itself.

python benchmarks/serving.py latency VIDEO...      one client, against the warm Python call
python benchmarks/serving.py throughput VIDEO...   8 clients, against batch extraction through Ray
python benchmarks/serving.py overload VIDEO...     ten times the clients that the queue holds
python benchmarks/serving.py soak VIDEO...         500 mixed requests, and the memory and files they leave
python benchmarks/serving.py faults VIDEO...       killed replicas, a new model and a broken one
"""

import argparse
import itertools
import os
import random
import socket
import statistics
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import ray
import requests
from extraction import seconds_on_ray
from ray import serve

import adsray
from adsray.analysis.analyzer import analyze_ad
from adsray.demo.tour import free_port
from adsray.distributed.cluster import environment
from adsray.distributed.serve import Settings, application
from adsray.features.pipeline import Pipeline
from adsray.features.runtime import usable_threads
from adsray.model.model import Model

Json = dict[str, Any]


class Reply(NamedTuple):
    video: Path
    status: int
    seconds: float
    body: Json
    model: str | None


@contextmanager
def endpoint(**limits: float) -> Iterator[str]:
    private = environment(RAY_ADDRESS="local", ADSRAY_API_KEY="", no_proxy="127.0.0.1")
    with private, adsray.serve(port=free_port(), **limits) as url:
        yield url


def post(url: str, video: Path, content: bytes | None = None, route: str = "analyze") -> Reply:
    files = {"file": (video.name, video.read_bytes() if content is None else content)}
    started = time.perf_counter()
    answer = requests.post(f"{url}/v1/{route}", files=files, timeout=700)
    assert answer.status_code not in (429, 503) or "Retry-After" in answer.headers
    seconds = time.perf_counter() - started
    return Reply(video, answer.status_code, seconds, answer.json(), answer.headers.get("Adsray-Model"))


@contextmanager
def clients(count: int, url: str, videos: list[Path]) -> Iterator[list[Reply]]:
    """Each sends one video after another until the block ends, and pauses as told after a refusal."""
    replies, stop, turns = [], threading.Event(), itertools.cycle(videos)

    def client() -> None:
        while not stop.is_set():
            replies.append(reply := post(url, next(turns)))
            stop.wait(0 if reply.status == 200 else 5)

    with ThreadPoolExecutor(count) as pool:
        running = [pool.submit(client) for _ in range(count)]
        try:
            yield replies
        finally:
            stop.set()
    for each in running:
        each.result()


def difference(ours: Any, theirs: Any, key: str = "") -> float:
    """The largest between two results' scores. All else must be equal."""
    if isinstance(ours, dict):
        if key == "scenes":
            ours, theirs = ({**s, "tags": {t["name"]: t["score"] for t in s["tags"]}} for s in (ours, theirs))
        assert ours.keys() == theirs.keys()
        return max((difference(ours[k], theirs[k], key if key == "tags" else k) for k in ours), default=0)
    if isinstance(ours, list):
        return max((difference(a, b, key) for a, b in zip(ours, theirs, strict=True)), default=0)
    if key in ("tags", "confidence", "interestingness") and ours is not None:
        return abs(ours - theirs)
    assert ours == theirs, (key, ours, theirs)
    return 0


def by_the_command(videos: list[Path], model: str | None = None) -> dict[Path, Json]:
    with tempfile.TemporaryDirectory() as store:
        results = adsray.analyze(videos, model=model, store=store)
    return {video: result.model_dump(mode="json") for video, result in zip(videos, results, strict=True)}


def report(title: str, replies: list[Reply], expected: Callable[[Reply], Json]) -> None:
    worst = max(difference(reply.body, expected(reply)) for reply in replies if reply.status == 200)
    print(
        f"{title}: {dict(Counter(reply.status for reply in replies))}, scores within {worst:.6f}", flush=True
    )


def latency(videos: list[Path]) -> None:
    """The Python call is timed before and after, with no Ray beside it."""
    model, expected = Model.load(), {}

    def twice(call: Callable[[Path], object]) -> float:
        call(videos[0])
        return sum(min(timed(call, video), timed(call, video)) for video in videos)

    with closing(Pipeline(model.recipe, usable_threads())) as pipeline:

        def in_python(video: Path) -> None:
            expected[video] = analyze_ad(video.name, pipeline.features(video), model).model_dump(mode="json")

        before_s, replies = twice(in_python), []
        with endpoint() as url:
            http_s = twice(lambda video: replies.append(post(url, video)))
        after_s = twice(in_python)
    added = 2 * http_s / (before_s + after_s) - 1
    print(f"Python {before_s:.2f} s, HTTP {http_s:.2f} s, Python {after_s:.2f} s: {added:+.1%}")
    report("HTTP", replies, lambda reply: expected[reply.video])


def timed(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def throughput(videos: list[Path]) -> None:
    batch_s = seconds_on_ray(list(map(str, videos)))
    with endpoint() as url, ThreadPoolExecutor(8) as pool:
        started = time.perf_counter()
        statuses = Counter(reply.status for reply in pool.map(lambda video: post(url, video), videos))
        http_s = time.perf_counter() - started
    print(f"batch {batch_s:.1f} s, 8 clients {http_s:.1f} s {dict(statuses)}: {batch_s / http_s:.0%}")


def overload(videos: list[Path]) -> None:
    expected, checks = by_the_command(videos), []
    with endpoint() as url:
        with clients(10 * Settings().max_requests, url, videos) as replies:
            for path in ["healthz", "readyz"] * 20:
                checks.append(requests.get(f"{url}/{path}", timeout=30))
                time.sleep(1)
        after = post(url, videos[0])
    report("overloaded", replies, lambda reply: expected[reply.video])
    print("refusals took", spread([reply.seconds for reply in replies if reply.status != 200]))
    statuses = dict(Counter(check.status_code for check in checks))
    print(f"health checks {statuses} took", spread([check.elapsed.total_seconds() for check in checks]))
    report(f"afterwards, in {after.seconds:.1f} s", [after], lambda reply: expected[reply.video])


def spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.3f} s at the median and {max(seconds):.2f} s at most"


def soak(videos: list[Path]) -> None:
    limit_mib, draw = 8, random.Random(0)
    noise = draw.randbytes((limit_mib + 1) * 2**20)
    kinds: dict[str, Callable[[str, Path], object]] = {
        "analyze": lambda url, video: post(url, video).status,
        "interestingness": lambda url, video: post(url, video, route="interestingness").status,
        "cut off": lambda url, video: post(url, video, video.read_bytes()[:-50_000]).status,
        "noise": lambda url, video: post(url, video, noise[: 2**20]).status,
        "empty": lambda url, video: post(url, video, b"").status,
        "oversized": lambda url, video: post(url, video, noise).status,
        "dropped while uploading": lambda url, video: drop(url, video, share=0.5),
        "dropped while waiting": lambda url, video: drop(url, video, share=1),
    }
    outcomes: Counter[tuple[str, object]] = Counter()
    with (
        tempfile.TemporaryDirectory() as scratch,
        environment(RAY_TMPDIR=tempfile.gettempdir(), TMPDIR=scratch),
        endpoint(max_upload_mib=limit_mib) as url,
        ThreadPoolExecutor(4) as pool,
    ):
        for done in range(100, 501, 100):
            round_ = [(kind, draw.choice(videos)) for kind in draw.choices(list(kinds), k=100)]
            outcomes.update(pool.map(lambda each: (each[0], kinds[each[0]](url, each[1])), round_))
            time.sleep(8)  # For what was dropped to end.
            print(f"after {done}: {footprint(Path(scratch))}", flush=True)
    print(*sorted(outcomes.items(), key=str), sep="\n")


def drop(url: str, video: Path, share: float) -> None:
    request = requests.Request("POST", url, files={"file": video.read_bytes()}).prepare()
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as connection:
        connection.sendall(f"POST /v1/analyze HTTP/1.1\r\nHost: adsray\r\n{headers}\r\n".encode())
        connection.sendall(request.body[: int(share * len(request.body))])
        time.sleep(0.3)


def footprint(scratch: Path) -> str:
    """Memory that no file backs, by process. An upload's file has no name, so open ones count too."""
    memory: Counter[str] = Counter()
    files = [str(path) for path in scratch.rglob("*") if path.is_file()]
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, OSError):
            command, used = " ".join(process.cmdline()), process.memory_info()
            kinds = (
                kind for kind in ("sandbox", "Decoder", "Inference", "Endpoint", "Proxy") if kind in command
            )
            memory[next(kinds, "rest of Ray")] += (used.rss - used.shared) >> 20
            links = map(os.readlink, Path(f"/proc/{process.pid}/fd").iterdir())
            files += [link for link in links if link.startswith(str(scratch))]
    stored = ray.cluster_resources()["object_store_memory"] - ray.available_resources()["object_store_memory"]
    return f"{memory.total()} MiB {dict(memory)}, {len(files)} files, {stored / 2**20:.0f} MiB of objects"


def faults(videos: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as other:
        replace(Model.load(), interest=None).save(other)
        expected = by_the_command(videos), by_the_command(videos, other)
        with endpoint() as url:
            old_id = requests.get(f"{url}/v1/model").json()["id"]
            drills = {f"{name} killed": partial(kill, name) for name in ("Decoder", "Inference", "Endpoint")}
            drills |= {"new model": lambda: roll_out(other), "broken model": lambda: roll_out(break_(other))}
            for title, drill in drills.items():
                with clients(3, url, videos) as replies:
                    time.sleep(3)
                    drill()
                    time.sleep(3)
                models = len({reply.model for reply in replies} - {None})
                title += f", {models} models, slowest {max(reply.seconds for reply in replies):.0f} s"
                report(title, replies, lambda reply: expected[reply.model != old_id][reply.video])
                assert post(url, videos[0]).status == 200


def kill(deployment: str) -> None:
    for actor in ray.util.list_named_actors(all_namespaces=True):
        if f"#{deployment}#" in actor["name"]:
            ray.kill(ray.get_actor(**actor))
    time.sleep(15)


def roll_out(model: str) -> None:
    try:
        serve.run(application({"model": model}), name="adsray")
    except RuntimeError as error:
        print(str(error).splitlines()[0])


def break_(model: str) -> str:
    """It loads, and only its replicas find that it cannot be served."""
    file = Path(model, "model.json")
    file.write_text(file.read_text().replace('"key": "picture-', '"key": "other-'))
    return model


if __name__ == "__main__":
    measures = {each.__name__: each for each in (latency, throughput, overload, soak, faults)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("videos", nargs="+", type=Path)
    given = parser.parse_args()
    measures[given.measure](given.videos)
