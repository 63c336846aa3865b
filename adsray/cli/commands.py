"""Each command calls its Python verb, prints the result and returns the exit status."""

import json
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import adsray

FORMATS = ("jsonl", "challenge", "mediaeval")


def analyze(format: str = "jsonl", out: str | None = None, **options: Any) -> int:
    """Split videos into scenes, tag them and score their interestingness."""
    from adsray.core import storage
    from adsray.core.progress import say

    failures = []

    def results() -> Iterator[adsray.Analysis | adsray.Failure]:
        for result in adsray.analyze_lazily(**options):
            if isinstance(result, adsray.Failure):
                failures.append(result)
                say(result.error.message)
            yield result

    if out:
        storage.check_file_writable(out)
    lines = _lines(results(), format)
    if out:
        storage.write_bytes(out, "".join(f"{line}\n" for line in lines).encode())
    else:
        for line in lines:
            _print(line)
    return 1 if failures else 0


def _lines(results: "Iterable[adsray.Analysis | adsray.Failure]", format: str) -> Iterable[str]:
    from adsray.export.challenge import to_submission
    from adsray.export.mediaeval import to_run

    if format == "jsonl":
        return (result.model_dump_json() for result in results)
    analyses = (result for result in results if isinstance(result, adsray.Analysis))
    if format == "challenge":
        return [json.dumps(to_submission(analyses), ensure_ascii=False)]
    return to_run(analyses)


def extract(**options: Any) -> int:
    """Put the features of videos in a store, on Ray Data."""
    extraction = adsray.extract(**options)
    failed = [failure.model_dump() for failure in extraction.failures]
    videos, skipped = len(extraction.entries), extraction.already_stored
    return _report(
        {
            "videos": videos,
            "already_stored": skipped,
            "extracted": videos - skipped - len(failed),
            "failed": failed,
        }
    )


def train(**options: Any) -> int:
    """Train one model from a store and labels."""
    return _report(adsray.train(**options))


def sweep(**options: Any) -> int:
    """Search for the best model on Ray Tune. It lands in OUT/model."""
    return _report(adsray.sweep(**options))


def run(**options: Any) -> int:
    """Extract, then sweep. The store is OUT/store unless one is named."""
    return _report(adsray.run(**options))


def add_scenes(**options: Any) -> int:
    """Add labelled scenes and new tags to a model, without training."""
    return _report(adsray.add_scenes(**options))


def evaluate(as_json: bool = False, **options: Any) -> int:
    """Score predicted scenes and tags, or interestingness, against labels."""
    scores = adsray.evaluate(**options).model_dump()
    if as_json:
        return _report(scores)
    by_tag = scores.pop("ap_by_tag", {})
    for name, score in [*scores.items(), *((f"AP of {tag}", ap) for tag, ap in by_tag.items())]:
        _print(f"{'undefined' if score is None else format(score, '.6f')}  {name}")
    return 0


def serve(**options: Any) -> int:
    """Answer POST /v1/analyze on Ray Serve, until interrupted."""
    with adsray.serve(**options) as url:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        print(f"Ready. Try: curl -F file=@spot.mp4 {url}/v1/analyze", file=sys.stderr)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
    return 0


def demo(out: str = "adsray-demo") -> int:
    """Run the whole pipeline on a few made-up ads."""
    from adsray.demo.tour import run_demo

    _print(run_demo(out))
    return 0


def download(**options: Any) -> int:
    """Fetch the encoders, so that later commands need no network."""
    adsray.download(**options)
    return 0


def config(config: str = "default") -> int:
    """Print every setting of a preset or a config file."""
    from omegaconf import OmegaConf

    from adsray.training.config import load_config

    _print(OmegaConf.to_yaml(load_config(config).model_dump(mode="json")).rstrip())
    return 0


def _report(summary: dict[str, Any]) -> int:
    _print(json.dumps(summary, ensure_ascii=False, indent=1))
    return 1 if summary.get("failed") else 0


def _print(text: str) -> None:
    """Always UTF-8, whatever the terminal or pipe is thought to take."""
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.buffer.flush()
