"""The commands that use a model, and score what it says."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import adsray
from adsray.cli.command import (
    DESCRIPTIONS,
    INPUTS,
    MODEL,
    OUT,
    STORE,
    Command,
    Option,
    report,
    show,
)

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
            show(line)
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


def evaluate(as_json: bool = False, **options: Any) -> int:
    """Score predicted scenes and tags, or interestingness, against labels."""
    scores = adsray.evaluate(**options).model_dump()
    if as_json:
        return report(scores)
    by_tag = scores.pop("ap_by_tag", {})
    for name, score in [*scores.items(), *((f"AP of {tag}", ap) for tag, ap in by_tag.items())]:
        show(f"{'undefined' if score is None else format(score, '.6f')}  {name}")
    return 0


COMMANDS = [
    Command(
        analyze,
        [MODEL],
        [
            Option("inputs", "INPUT", INPUTS.settings["help"], nargs="*"),
            STORE,
            DESCRIPTIONS,
            Option("--format", help="default: jsonl", choices=FORMATS, type=str.lower),
            OUT,
        ],
    ),
    Command(
        evaluate,
        [
            Option("truth", "TRUTH", "labelled scenes, or ratings"),
            Option("predictions", "PREDICTIONS", "a submission, or what `analyze` prints"),
        ],
        [
            Option("--tags", "FILE", "the tag list (default: the tags that the labels use)"),
            Option("--interest", help="score the ratings, if TRUTH holds both", action="store_true"),
            Option("--json", help="print JSON in place of a table", action="store_true", dest="as_json"),
        ],
    ),
]
