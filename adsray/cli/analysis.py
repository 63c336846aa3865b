"""The commands that use a model, and score what it says."""

from typing import Any

import adsray
from adsray.cli.command import (
    DESCRIPTIONS,
    INPUTS,
    MODEL_OR_BUILT_IN,
    OUT,
    OVERWRITE,
    SPEECH,
    STORE_OR_CACHE,
    Command,
    Option,
    report,
    show,
)
from adsray.export.formats import FORMATS


def analyze(
    format: str | None = None, out: str | None = None, overwrite: bool = False, **options: Any
) -> int:
    """Split videos into scenes, tag them and score their interestingness."""
    from adsray.core.progress import say
    from adsray.export.text import one_line

    failures = 0

    def name_failure(result: adsray.Analysis | adsray.Failure) -> None:
        nonlocal failures
        if isinstance(result, adsray.Failure):
            failures += 1
            say(one_line(result.error.message))

    adsray.analyze_lazily(**options).write(format, out, overwrite, name_failure)
    return 1 if failures else 0


def evaluate(as_json: bool = False, **options: Any) -> int:
    """Score predicted scenes and tags, or interestingness, against labels."""
    scores = adsray.evaluate(**options).model_dump()
    if as_json:
        return report(scores)
    by_tag = scores.pop("ap_by_tag", {})
    for name, score in [*scores.items(), *((f"AP of {tag}", ap) for tag, ap in by_tag.items())]:
        show(f"{'undefined' if score is None else format(score, '.6f')}  {name}")
    return 0


_FORMAT_HELP = f"{', '.join(FORMATS)} (default: by the ending of --out, a table in a terminal, else jsonl)"
COMMANDS = [
    Command(
        analyze,
        optional=[
            Option("inputs", "INPUT", INPUTS.settings["help"], nargs="*"),
            MODEL_OR_BUILT_IN,
            STORE_OR_CACHE,
            Option("--tags", "FILE", "tags of your own to add, a name and a description a line"),
            DESCRIPTIONS,
            Option("--brands", "FILE", "names to spell speech by: a table of video and brand, or a list"),
            *SPEECH,
            Option("--format", "F", _FORMAT_HELP, choices=FORMATS, type=str.lower),
            OUT,
            OVERWRITE,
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
